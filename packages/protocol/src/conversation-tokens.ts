import * as z from "zod";
import { conversationNotFound, RejoinError } from "./errors.ts";

/** Each allows all that those before it do. */
export const TokenAccess = z.enum(["read", "stop", "write"]);
export type TokenAccess = z.infer<typeof TokenAccess>;

/** All that a conversation's token is good for. */
export interface TokenScope {
  conversationId: string;
  access: TokenAccess;
  /** By the server's clock. */
  expiresAt: number;
}

/** Passes a caller that has no scope. `needed` is left out for what no such token may do. */
export function assertInScope(
  scope: TokenScope | undefined,
  needed: TokenAccess | undefined,
  conversationId: unknown,
): void {
  if (!scope) return;
  if (!needed) throw new RejoinError("forbidden", "A conversation's token cannot do that.");
  if (conversationId !== scope.conversationId) throw conversationNotFound();
  if (TokenAccess.options.indexOf(scope.access) >= TokenAccess.options.indexOf(needed)) return;
  throw new RejoinError("forbidden", `That takes a token with the access "${needed}".`);
}
