// A link carries a websocket's frames over plain requests. These are not in the table of routes, since what a caller may
// do is decided frame by frame.
import * as z from "zod";
import { Id, Natural } from "../records.ts";
import { Nothing, type Route } from "./route.ts";

/** Small enough that a slow link is never silent for long. */
const BATCH_LENGTH = 64 * 1024;

export const LinkRequest = z.object({
  linkId: Id,
  /** A poll waits until there is a frame for it. */
  action: z.enum(["send", "poll", "close"]),
  /** Each action is counted from 0. One that is repeated or skipped closes the link. */
  n: Natural.default(0),
  frames: z.array(z.string()).default([]),
});
export type LinkRequest = z.infer<typeof LinkRequest>;

export const LinkReply = z.object({ frames: z.array(z.string()), isClosed: z.boolean() });
export type LinkReply = z.infer<typeof LinkReply>;

export const linkRoutes = {
  open: { method: "POST", path: "/links", input: Nothing, reply: z.object({ linkId: Id }) },
  use: { method: "POST", path: "/links/:linkId", input: LinkRequest, reply: LinkReply },
} as const satisfies Record<string, Route>;

/** Takes one request's worth of frames from the front of a queue. */
export function takeBatch(queue: string[]): string[] {
  let length = 0;
  const last = queue.findIndex((frame) => {
    length += frame.length;
    return length >= BATCH_LENGTH;
  });
  return queue.splice(0, last < 0 ? queue.length : last + 1);
}
