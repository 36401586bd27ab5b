import * as z from "zod";
import { Id, Message, Natural } from "../records.ts";
import { InConversation, Nothing, QueryNumber, type Route } from "./route.ts";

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

/** What a conversation is doing, or has done since the caller last read it. */
export const Activity = z.object({
  /** The request that waits for the caller, and then the edits that it is about. Empty if they are too long for a list. */
  request: z.array(Message),
  /** When its running turn began, what that is doing, and which step of its plan that is. */
  since: z.string().nullable(),
  step: z.string().nullable(),
  planStep: z.string().nullable(),
  /** When a turn that waits for a usage limit to reset is to start. */
  continuesAt: z.string().nullable(),
  /** Why its last turn broke off. */
  error: z.string().nullable(),
  /** The start of its last answer, in Markdown. */
  lastWords: z.string().nullable(),
  /** How many files have changed. The first few are named, for the server's owner. */
  files: Natural,
  paths: z.array(z.string()),
});
export type Activity = z.infer<typeof Activity>;

/** `ms` is the time that the turns took. */
export const Work = z.object({
  turns: Natural,
  commands: Natural,
  failedCommands: Natural,
  files: Natural,
  ms: Natural,
});
export type Work = z.infer<typeof Work>;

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
  /** Of the turns and calls that have changed after a position, such as a read mark's. */
  sumWork: {
    method: "GET",
    path: "/conversations/:conversationId/work",
    input: InConversation.extend({ after: QueryNumber }),
    reply: Work,
  },
  /** The latest plan of the turn that is running. */
  getPlan: {
    method: "GET",
    path: "/conversations/:conversationId/plan",
    input: InConversation,
    reply: z.object({ message: Message.nullable() }),
  },
  /** A pin is the caller's own, and holds for every version of the conversation. */
  pinConversation: {
    method: "PUT",
    path: "/conversations/:conversationId/list-pin",
    input: InConversation,
    reply: Nothing,
  },
  unpinConversation: {
    method: "DELETE",
    path: "/conversations/:conversationId/list-pin",
    input: InConversation,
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
