import type { Change, Conversation, Message, Turn } from "@rejoin/protocol";
import { findRow, isNews, prepend, type RowWindow, windowStart, withRow } from "./row-window.ts";

/** What a client holds of a conversation. It is replaced, never altered. */
export interface Snapshot {
  conversation: Conversation;
  messages: RowWindow<Message>;
  turns: RowWindow<Turn>;
}

export type OlderRows = Partial<Pick<Snapshot, "messages" | "turns">>;

/** Null means that an append does not fit, so something was missed. */
export function project(snapshot: Snapshot, changes: readonly Change[]): Snapshot | null {
  let projected: Snapshot | null = snapshot;
  for (const change of changes) projected &&= projectOne(projected, change);
  return projected;
}

/** Adds older pages, and gives them the changes that arrived while they were being read. */
export function withOlder(snapshot: Snapshot, older: OlderRows, meanwhile: readonly Change[]): Snapshot | null {
  const missed = meanwhile.filter((change) => {
    if (change.type === "conversation.put") return false;
    if (change.type === "turn.put") return change.turn.ordinal < windowStart(snapshot.turns);
    return (change.type === "message.put" ? change.message : change).ordinal < windowStart(snapshot.messages);
  });
  const messages = older.messages ? prepend(older.messages, snapshot.messages) : snapshot.messages;
  const turns = older.turns ? prepend(older.turns, snapshot.turns) : snapshot.turns;
  return project({ ...snapshot, messages, turns }, missed);
}

/** The highest head at which any part of it was read. */
export function furthestRead({ conversation, messages, turns }: Snapshot): number {
  return Math.max(conversation.head, ...[...messages.pages, ...turns.pages].map(({ asOf }) => asOf));
}

function projectOne(snapshot: Snapshot, change: Change): Snapshot | null {
  const { conversation, messages, turns } = snapshot;
  switch (change.type) {
    case "conversation.put":
      return change.seq > conversation.head ? { ...snapshot, conversation: change.conversation } : snapshot;
    case "turn.put": {
      const { ordinal } = change.turn;
      return isNews(turns, ordinal, change.seq)
        ? { ...snapshot, turns: withRow(turns, ordinal, change.turn) }
        : snapshot;
    }
    default: {
      const projected = projectMessage(messages, change);
      return projected === messages ? snapshot : projected && { ...snapshot, messages: projected };
    }
  }
}

function projectMessage(
  messages: RowWindow<Message>,
  change: Extract<Change, { type: `message.${string}` }>,
): RowWindow<Message> | null {
  const { ordinal } = change.type === "message.put" ? change.message : change;
  if (!isNews(messages, ordinal, change.seq)) return messages;
  if (change.type === "message.put") return withRow(messages, ordinal, change.message);
  if (change.type === "message.delete") return withRow(messages, ordinal, null);

  const held = findRow(messages, ordinal);
  if (!held || change.offset > held.text.length) return null;
  // Merged pieces can begin inside text that is already held.
  const text = held.text + change.text.slice(held.text.length - change.offset);
  return withRow(messages, ordinal, { ...held, text, seq: change.seq });
}
