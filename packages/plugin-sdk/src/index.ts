import type { Message as AnyMessage, Attachment, ChangedFile, Role, Turn, TypedContent } from "@rejoin/protocol";
import { Feed } from "./feed.ts";
import { call } from "./host.ts";

export type { Attachment, ChangedFile, FeedStatus, Theme, Turn } from "@rejoin/protocol";
export type { Feed, FeedState } from "./feed.ts";
export { formatDuration } from "./format-duration.ts";
export { storage } from "./storage.ts";
export { theme } from "./theme.ts";

type Nullable<Content> = Content extends TypedContent ? { kind: Content["kind"]; data: Content["data"] | null } : never;

/** A message as a panel gets it. Testing its `kind` narrows its `data`. */
export type Message = Omit<AnyMessage, "kind" | "data"> &
  (
    | Nullable<TypedContent>
    | { kind: "text"; data: { attachments: Attachment[] } | null }
    | { kind: "reasoning"; data: null }
  );

export interface MessageOptions {
  /** By default, all of them. */
  roles?: Exclude<Role, "system">[];
  /** From 1 to 200; 50 by default. */
  pageSize?: number;
}

export function messages(options: MessageOptions = {}): Feed<Message> {
  return Feed.for({ ...options, of: "messages" });
}

export function turns(options: Pick<MessageOptions, "pageSize"> = {}): Feed<Turn> {
  return Feed.for({ ...options, of: "turns" });
}

/** All the messages that this user has starred. */
export function starredMessages(options: Pick<MessageOptions, "roles"> = {}): Feed<Message> {
  return Feed.for({ ...options, of: "stars" });
}

/** The files that a turn's `changes` counts. Only the server's owner may read them. */
export function changedFiles(turnId: string): Promise<ChangedFile[]> {
  return call({ method: "changedFiles", turnId });
}

/** Needs the capability `write:stars`. */
export function setStarred(messageId: string, starred: boolean): Promise<void> {
  return call({ method: "setStarred", messageId, starred });
}

/** Scrolls the chat to a message however old. False if it has gone, or cannot be loaded now. */
export function openMessage(messageId: string): Promise<boolean> {
  return call({ method: "openMessage", messageId });
}
