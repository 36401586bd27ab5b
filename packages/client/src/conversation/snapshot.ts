import type { Change, Conversation, Message, Turn } from "@rejoin/protocol";
import { applyToMessages, applyToTurns, type RowWindow } from "../row-window.ts";

/** What a client holds of a conversation. It is replaced, never altered. */
export interface Snapshot {
  /** Its `head`, `messageCount` and `updatedAt` are as of its last read or put. */
  conversation: Conversation;
  messages: RowWindow<Message>;
  turns: RowWindow<Turn>;
}

/** Null means that an append does not fit, so something was missed. */
export function applyToSnapshot(snapshot: Snapshot, changes: readonly Change[]): Snapshot | null {
  let { conversation } = snapshot;
  for (const change of changes) {
    if (change.type === "conversation.put" && change.seq > conversation.head) conversation = change.conversation;
  }
  const messages = applyToMessages(snapshot.messages, changes);
  return messages && { conversation, messages, turns: applyToTurns(snapshot.turns, changes) };
}
