import { setImmediate } from "node:timers/promises";
import { eq, type SQLWrapper } from "drizzle-orm";
import { insertAll, isOneOf, upsertAll } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { readersOf } from "../read/conversations.ts";
import { type ChangedRows, type FeedSlice, toSlice } from "../records.ts";
import {
  type ConversationRow,
  conversations,
  type MessageRow,
  messages,
  type PieceRow,
  type ProducerRow,
  panes,
  pieces,
  producers,
  stars,
  turns,
} from "../schema.ts";
import type { Draft } from "./draft.ts";

/** What one transaction did to one conversation. */
export interface Commit extends FeedSlice {
  conversationId: string;
  /** Who may read it now: nobody, if it was deleted. */
  readers: string[];
  /** The users whose conversation list may look different now. */
  relisted: string[];
}

interface Difference extends ChangedRows {
  pieces: (PieceRow & ChangedRows["pieces"][number])[];
  producers: ProducerRow[];
  /** The ordinals of messages whose stored pieces are now part of their row. */
  folded: number[];
}

export async function saveDrafts(db: Db, drafts: Draft[]): Promise<Commit[]> {
  const all = drafts.map((draft) => ({ before: draft.before.conversation, ...differenceOf(draft) }));
  const changed = all.filter(({ before, conversation }) => conversation !== before);
  const unlessEmpty = <Row>(rows: Row[], statement: (rows: Row[]) => SQLWrapper): Promise<unknown> | undefined =>
    rows.length > 0 ? db.execute(statement(rows)).execute() : undefined;
  const messageRows = (isNew: boolean): MessageRow[] =>
    all.flatMap(({ before, messages: rows }) =>
      rows.filter(({ ordinal }) => ordinal > before.lastMessageOrdinal === isNew),
    );

  // Sent together, so that the database need not wait for this process between them.
  const saved = Promise.all([
    unlessEmpty(
      all.flatMap(({ conversation, folded }) => folded.map((ordinal) => [conversation.id, ordinal])),
      (keys) => db.delete(pieces).where(isOneOf([pieces.conversationId, pieces.ordinal], keys)),
    ),
    // A plain insert is much quicker than one that is ready for a conflict.
    unlessEmpty(messageRows(true), (rows) => insertAll(messages, rows)),
    unlessEmpty(messageRows(false), (rows) => upsertAll(messages, [messages.conversationId, messages.id], rows)),
    unlessEmpty(
      all.flatMap((difference) => difference.pieces),
      (rows) => insertAll(pieces, rows),
    ),
    unlessEmpty(
      all.flatMap((difference) => difference.turns),
      (rows) => upsertAll(turns, [turns.conversationId, turns.id], rows),
    ),
    unlessEmpty(
      all.flatMap((difference) => difference.producers),
      (rows) => upsertAll(producers, [producers.conversationId, producers.id], rows),
    ),
    unlessEmpty(
      changed.map((difference) => difference.conversation),
      (rows) => upsertAll(conversations, [conversations.id], rows),
    ),
  ]);
  // Made while the database works.
  const [commits] = await Promise.all([
    setImmediate().then(() => changed.map(({ before, ...rows }) => commitOf(before, rows))),
    saved,
  ]);
  for (const { conversation } of changed.filter((difference) => difference.conversation.deleted)) {
    for (const table of [messages, pieces, turns, producers, stars, panes]) {
      await db.delete(table).where(eq(table.conversationId, conversation.id));
    }
  }

  return commits;
}

function commitOf(before: ConversationRow, rows: ChangedRows): Commit {
  const { id, head, seq, updatedAt, deleted } = rows.conversation;
  const affectsList = deleted || seq !== before.seq || updatedAt !== before.updatedAt;
  const readers = deleted ? [] : readersOf(rows.conversation);
  const relisted = affectsList ? [...readersOf(before), ...readers] : [];
  return { conversationId: id, readers, relisted, ...toSlice(before.head, head, rows) };
}

/** A draft replaces a row and never alters it, so identity tells what changed. */
function differenceOf({ before, after }: Draft): Difference {
  const { conversation } = after;
  const conversationId = conversation.id;
  const difference: Difference = { conversation, messages: [], pieces: [], turns: [], producers: [], folded: [] };
  for (const [id, { row, piece }] of after.messages) {
    const stored = before.messages.get(id)?.row;
    if (row !== stored) difference.messages.push(row);
    if (row !== stored && stored?.status === "streaming") difference.folded.push(row.ordinal);
    if (piece)
      difference.pieces.push({ ...piece, conversationId, id, ordinal: row.ordinal, role: row.role, kind: row.kind });
  }
  for (const [id, turn] of after.turns) {
    if (turn !== before.turns.get(id)) difference.turns.push(turn);
  }
  for (const [id, n] of after.producers) {
    if (n !== before.producers.get(id)) difference.producers.push({ conversationId, id, n });
  }
  return difference;
}
