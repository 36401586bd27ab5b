import * as z from "zod";
import { Id, Natural } from "../records.ts";
import { Nothing, type Route } from "./route.ts";

const InConversation = z.object({ conversationId: Id });

const base64url = (bytes: number): z.ZodString =>
  z.string().regex(new RegExp(`^[\\w-]{${Math.ceil((bytes * 4) / 3)}}=*$`), `must be ${bytes} bytes in base64url`);

/** As a browser's `PushSubscription.toJSON()` gives it. */
export const PushTarget = z.object({
  endpoint: z.url().max(2048),
  keys: z.object({ p256dh: base64url(65), auth: base64url(16) }),
});
export type PushTarget = z.infer<typeof PushTarget>;

/** What a push carries, encrypted for one device. */
export interface PushNotice {
  title: string;
  body: string;
  /** Where a tap leads. */
  path: string;
  /** A notice replaces an earlier one that has the same. It is the conversation's id, if it is about one. */
  tag: string;
  /** The conversation has been read on another device, so this only takes the earlier notice away. */
  isRead?: boolean;
}

export const attentionRoutes = {
  getReadMark: {
    method: "GET",
    path: "/conversations/:conversationId/read-mark",
    input: InConversation,
    reply: z.object({ seq: Natural, firstUnreadId: Id.nullable() }),
  },
  markRead: {
    method: "PUT",
    path: "/conversations/:conversationId/read-mark",
    input: InConversation.extend({ seq: Natural }),
    reply: Nothing,
  },

  getPush: {
    method: "GET",
    path: "/push",
    input: Nothing,
    reply: z.object({ publicKey: z.string(), endpoint: z.string().nullable() }),
  },
  subscribeToPush: { method: "PUT", path: "/push", input: PushTarget, reply: Nothing },
  unsubscribeFromPush: { method: "DELETE", path: "/push", input: Nothing, reply: Nothing },
  testPush: { method: "POST", path: "/push/test", input: Nothing, reply: Nothing },
} as const satisfies Record<string, Route>;
