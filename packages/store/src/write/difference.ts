import { isUnfinished } from "@rejoin/protocol";
import { withEpoch } from "../epochs.ts";
import { readersOf } from "../read/conversations.ts";
import { type ChangedRows, type FeedSlice, toSlice } from "../records.ts";
import type { ConversationRow, PieceRow, ProducerRow, TurnRow } from "../schema.ts";
import type { Changeset } from "./changeset.ts";

/** What one transaction did to one conversation. */
export interface Commit extends FeedSlice {
  conversationId: string;
  /** Who may read it now: nobody, if it was deleted. */
  readers: string[];
  /** The users whose conversation list may look different now. */
  relisted: string[];
  /** The turns that were running before it, and are not now. */
  ended: TurnRow[];
  /** This is the commit that moved the conversation to the trash. */
  entersTrash: boolean;
  /** This is the commit that deleted the conversation. */
  isDeleted: boolean;
}

/** The rows that a changeset has changed. */
export interface Difference extends ChangedRows {
  before: ConversationRow;
  epoch: number;
  /** False if readers would see nothing of it, as when a lease is renewed. */
  isPublic: boolean;
  pieces: (PieceRow & ChangedRows["pieces"][number])[];
  producers: ProducerRow[];
  /** The ordinals of messages whose stored pieces are now part of their row. */
  folded: number[];
  ended: TurnRow[];
}

/**
 * Closes a changeset, stamping its conversation with a new version and the epoch. Null if it has changed nothing.
 * A changeset replaces a row and never alters it, so identity tells what changed.
 */
export function finish({ before, after }: Changeset): Difference | null {
  const { id: conversationId, head, version, epochs } = before.conversation;
  const { epoch } = before;
  const difference: Difference = {
    before: before.conversation,
    conversation: after.conversation,
    epoch,
    isPublic: after.conversation !== before.conversation,
    messages: [],
    pieces: [],
    turns: [],
    producers: [],
    folded: [],
    ended: [],
  };
  for (const [id, { row, piece }] of after.messages) {
    const stored = before.messages.get(id)?.row;
    if (row !== stored) difference.messages.push(row);
    if (row !== stored && stored?.status === "streaming") difference.folded.push(row.ordinal);
    if (!piece) continue;
    const { seq, text, length, bytes, updatedAt } = piece;
    const { ordinal, role, kind } = row;
    difference.pieces.push({ conversationId, id, ordinal, role, kind, seq, text, length, bytes, updatedAt });
  }
  for (const [id, turn] of after.turns) {
    const stored = before.turns.get(id);
    if (turn !== stored) difference.turns.push(turn);
    if (stored?.status === "running" && !isUnfinished(turn)) difference.ended.push(turn);
  }
  for (const [id, n] of after.producers) {
    if (n !== before.producers.get(id)) difference.producers.push({ conversationId, id, n });
  }
  if (!difference.isPublic && difference.turns.length + difference.producers.length === 0) return null;

  if (!difference.isPublic) after.conversation = { ...after.conversation };
  after.conversation.version = version + 1;
  if (after.conversation.head > head) after.conversation.epochs = withEpoch(epochs, epoch, head + 1);
  difference.conversation = after.conversation;
  return difference;
}

export function commitOf(difference: Difference): Commit {
  const { before, conversation, ended } = difference;
  const { from, to, entries, epochs, isTrashed } = toSlice(before.head, conversation.head, difference);
  const readers = conversation.deleted ? [] : readersOf(conversation);
  return {
    conversationId: conversation.id,
    readers,
    relisted: relistedBy(difference),
    ended,
    from,
    to,
    entries,
    epochs,
    isTrashed,
    entersTrash: entersTrash(difference),
    isDeleted: conversation.deleted,
  };
}

export function entersTrash({ before, conversation }: Difference): boolean {
  return before.trashedAt === null && conversation.trashedAt !== null;
}

export function relistedBy({ before, conversation }: Difference): string[] {
  const { seq, updatedAt, deleted } = conversation;
  const affectsList = deleted || seq !== before.seq || updatedAt !== before.updatedAt;
  return affectsList ? [...readersOf(before), ...readersOf(conversation)] : [];
}
