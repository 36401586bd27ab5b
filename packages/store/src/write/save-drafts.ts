import { eq } from "drizzle-orm";
import { insertAll, isOneOf, upsertAll } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { readersOf } from "../read/conversations.ts";
import { type ChangedRows, type FeedSlice, toSlice } from "../records.ts";
import {
  conversations,
  messages,
  type PieceRow,
  type ProducerRow,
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
  const unlessEmpty = async <Row>(rows: Row[], save: (rows: Row[]) => Promise<unknown>): Promise<void> => {
    if (rows.length) await save(rows);
  };

  await unlessEmpty(
    all.flatMap(({ conversation, folded }) => folded.map((ordinal) => [conversation.id, ordinal])),
    (keys) => db.delete(pieces).where(isOneOf([pieces.conversationId, pieces.ordinal], keys)),
  );
  await unlessEmpty(
    all.flatMap((difference) => difference.messages),
    (rows) => db.execute(upsertAll(messages, [messages.conversationId, messages.id], rows)),
  );
  await unlessEmpty(
    all.flatMap((difference) => difference.pieces),
    (rows) => db.execute(insertAll(pieces, rows)),
  );
  await unlessEmpty(
    all.flatMap((difference) => difference.turns),
    (rows) => db.execute(upsertAll(turns, [turns.conversationId, turns.id], rows)),
  );
  await unlessEmpty(
    all.flatMap((difference) => difference.producers),
    (rows) => db.execute(upsertAll(producers, [producers.conversationId, producers.id], rows)),
  );
  await unlessEmpty(
    changed.map((difference) => difference.conversation),
    (rows) => db.execute(upsertAll(conversations, [conversations.id], rows)),
  );
  for (const { conversation } of changed.filter((difference) => difference.conversation.deleted)) {
    for (const table of [messages, pieces, turns, producers, stars]) {
      await db.delete(table).where(eq(table.conversationId, conversation.id));
    }
  }

  return changed.map(({ before, ...rows }) => {
    const { id, head, seq, updatedAt, deleted } = rows.conversation;
    const affectsList = deleted || seq !== before.seq || updatedAt !== before.updatedAt;
    const readers = deleted ? [] : readersOf(rows.conversation);
    const relisted = affectsList ? [...readersOf(before), ...readers] : [];
    return { conversationId: id, readers, relisted, ...toSlice(before.head, head, rows) };
  });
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
