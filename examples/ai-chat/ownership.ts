// Whose a chat is. A real app asks its own sign-in and database. Here a visitor is a cookie, and a chat's id begins with
// a hash of its visitor's cookie, so there is nothing to store.
import { createHash, randomUUID } from "node:crypto";
import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";

const COOKIE = "visitor";
const YEAR_S = 365 * 86_400;

const prefixOf = (visitor: string): string => `${createHash("sha256").update(visitor).digest("hex")}-`;

export function newChatId(http: Context): string {
  const visitor = getCookie(http, COOKIE) || randomUUID();
  setCookie(http, COOKIE, visitor, { httpOnly: true, sameSite: "Lax", maxAge: YEAR_S });
  return prefixOf(visitor) + randomUUID();
}

/** Answers 403 unless the chat is the caller's. */
export function assertOwnChat(http: Context, chatId: unknown): void {
  const visitor = getCookie(http, COOKIE);
  if (visitor && typeof chatId === "string" && chatId.startsWith(prefixOf(visitor))) return;
  throw new HTTPException(403, { message: "That chat is not yours." });
}
