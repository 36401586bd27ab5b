import * as z from "zod";
import type { TokenAccess } from "../conversation-tokens.ts";
import { DEFAULT_PAGE_ROWS, MAX_ENTRIES, MAX_PAGE_ROWS } from "../limits.ts";
import { Id, Natural } from "../records.ts";

export const API_PREFIX = "/api/v1";

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  /** The path's parameters, together with the query of a GET or the JSON body of anything else. */
  input: z.ZodType;
  reply: z.ZodType;
  /** For the server's owner alone. */
  ownerOnly?: true;
  /** What a conversation's token must allow. Without this, such a token is refused. */
  tokenAccess?: TokenAccess;
}

export const Nothing = z.object({});
export const InConversation = z.object({ conversationId: Id });
/** The server's own, by default. */
export const OnHost = z.object({ hostId: Id.optional() });

export const QueryNumber = z.coerce.number<number>().pipe(Natural);
export const Limit = QueryNumber.pipe(z.number().min(1).max(MAX_PAGE_ROWS)).default(DEFAULT_PAGE_ROWS);

/** Strings by name. They are counted first, since each wrong one would cost a report. */
export function entries(
  name: z.ZodString,
  value: z.ZodType<string, string>,
): z.ZodType<Record<string, string>, Record<string, string>> {
  const count = (given: Record<string, string>, context: z.RefinementCtx): Record<string, string> => {
    if (typeof given === "object" && Object.keys(given ?? {}).length > MAX_ENTRIES) {
      context.addIssue({ code: "custom", message: `holds at most ${MAX_ENTRIES} entries`, params: { tooLarge: true } });
    }
    return given;
  };
  return z.preprocess(count, z.record(name, value));
}
