// What each reader is shown. Frames and pages both go through here, so they cannot disagree.
import { attachmentsOf, type Change, isPrompt, type Message, Role, type Turn, typedContent } from "@rejoin/protocol";
import type { FeedSlice, MessageQuery } from "@rejoin/store";
import type { Reader } from "./grants.ts";

/** A list of what is allowed, so that injected context, raw records and any kind added later stay out of panels. */
const PANEL_KINDS = ["text", "reasoning", "tool", "diff", "plan", "permission", "image"];

/** One spelling for each filter, so that filters can be compared. A panel's never has the system role. */
export function rolesFor(asked: Role[] | undefined, isPanel: boolean): Role[] | null {
  if (!asked && !isPanel) return null;
  return Role.options.filter((role) => (asked?.includes(role) ?? true) && !(isPanel && role === "system"));
}

export function filterOf({ roles, plugin }: Reader): Pick<MessageQuery, "roles" | "kinds"> {
  return { roles: roles ?? undefined, kinds: plugin ? PANEL_KINDS : undefined };
}

/** For a panel, `data` keeps only the fields that its kind lists, and no user is named. */
export function messageFor({ plugin }: Reader, message: Message): Message {
  if (!plugin) return message;
  const attachments = isPrompt(message) ? attachmentsOf(message) : [];
  const data = attachments.length > 0 ? { attachments } : (typedContent(message)?.data ?? null);
  return { ...message, userId: null, data };
}

/** An error can name the model's host. */
export function turnFor({ plugin }: Reader, turn: Turn): Turn {
  return plugin ? { ...turn, error: null, host: null } : turn;
}

export function changesFor(reader: Reader, entries: FeedSlice["entries"]): Change[] {
  if (!reader.roles && !reader.plugin) return entries.map(({ change }) => change);
  const { roles, kinds } = filterOf(reader);
  return entries.flatMap(({ change, about }): Change[] => {
    if (about && (roles?.includes(about.role) === false || kinds?.includes(about.kind) === false)) return [];
    if (change.type === "message.put") return [{ ...change, message: messageFor(reader, change.message) }];
    if (change.type === "turn.put") return [{ ...change, turn: turnFor(reader, change.turn) }];
    return change.type === "conversation.put" && reader.plugin ? [] : [change];
  });
}
