import * as z from "zod";
import { MAX_SEARCH_LENGTH } from "../limits.ts";
import { Id, Message, Natural } from "../records.ts";
import { Limit, type Route } from "./route.ts";

export const Hit = Message.pick({ role: true, kind: true, createdAt: true }).extend({
  conversationId: Id,
  messageId: Id,
  title: z.string(),
  project: z.string(),
  agent: z.string().nullable(),
  /** Plain text. */
  snippet: z.string(),
  /** Where the snippet matches, as `[start, end]` in UTF-16 units. */
  marks: z.array(z.tuple([Natural, Natural])),
});
export type Hit = z.infer<typeof Hit>;

export const searchRoutes = {
  search: {
    method: "GET",
    path: "/search",
    input: z.object({
      q: z.string().max(MAX_SEARCH_LENGTH),
      project: z.string().optional(),
      agent: Id.optional(),
      /** A machine's name. */
      host: z.string().max(MAX_SEARCH_LENGTH).optional(),
      /** Messages from this time on, and from before that one. */
      since: z.iso.datetime({ offset: true }).optional(),
      until: z.iso.datetime({ offset: true }).optional(),
      promptsOnly: z.stringbool().optional(),
      limit: Limit,
      cursor: z.string().optional(),
      /** Passes over what is left of the conversation that the cursor is in. */
      skipRest: z.stringbool().optional(),
    }),
    /** `unindexed` counts the caller's messages that the index has yet to take in. */
    reply: z.object({ hits: z.array(Hit), cursor: z.string().nullable(), unindexed: Natural }),
  },
} as const satisfies Record<string, Route>;
