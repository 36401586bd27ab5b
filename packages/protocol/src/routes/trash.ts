import * as z from "zod";
import { Id, Natural } from "../records.ts";
import { Nothing, type Route } from "./route.ts";

/** Unlike `deleteConversation`, these spare what another device has restored meanwhile. */
export const trashRoutes = {
  deleteFromTrash: {
    method: "DELETE",
    path: "/trash/:conversationId",
    input: z.object({ conversationId: Id }),
    reply: Nothing,
  },
  emptyTrash: {
    method: "POST",
    path: "/trash/empty",
    /** `until` is the latest `trashedAt` that the caller has seen. What has come since is kept. */
    input: z.object({ until: z.iso.datetime().optional() }),
    reply: z.object({ deleted: Natural }),
  },
} as const satisfies Record<string, Route>;
