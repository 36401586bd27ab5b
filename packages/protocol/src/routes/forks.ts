import * as z from "zod";
import { OptionValues } from "../controls.ts";
import { Conversation, Id } from "../records.ts";
import { InConversation, type Route } from "./route.ts";

const Workspace = z.string().min(1).max(4096);

export const forkRoutes = {
  /** Repeating an `id` gives the same fork. */
  forkConversation: {
    method: "POST",
    path: "/conversations/:conversationId/forks",
    input: InConversation.extend({
      id: Id.optional(),
      /** A prompt. The fork has what was read before it. */
      before: Id.optional(),
      agent: Id.optional(),
      options: OptionValues.optional(),
      hostId: Id.optional(),
      workspace: Workspace.optional(),
      /** Stops the source's running turn first, and holds its queue. */
      stop: z.boolean().optional(),
      /** Puts the folder back as it was before that prompt's turn. If that is refused, no fork is made. */
      restoreFiles: z.boolean().optional(),
      /** A preview's. The restore then does only what that showed. */
      fingerprint: z.string().max(200).optional(),
    }),
    reply: z.object({ conversation: Conversation }),
  },
  /** What a coding agent would be told, if the conversation were handed over to it now. */
  getBriefing: {
    method: "GET",
    path: "/conversations/:conversationId/briefing",
    ownerOnly: true,
    input: InConversation,
    reply: z.object({ text: z.string() }),
  },
  planMove: {
    method: "GET",
    path: "/conversations/:conversationId/move",
    ownerOnly: true,
    input: InConversation.extend({ hostId: Id, workspace: Workspace.optional() }),
    /** `checkouts` are the folders of that machine that are known to have the same remote. */
    reply: z.object({ checkouts: z.array(z.string()), warnings: z.array(z.string()) }),
  },
} as const satisfies Record<string, Route>;
