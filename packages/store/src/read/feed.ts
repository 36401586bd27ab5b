import { and, eq, gt, lte, max, type SQL, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { type FeedSlice, toSlice } from "../records.ts";
import { messages, pieces, turns } from "../schema.ts";
import { type Access, findConversation, readersOf } from "./conversations.ts";

/** A slice ends with the first change that takes it past this size. */
const SLICE_BYTES = 512 * 1024;
/** Roughly what a record adds to a frame beside its text. */
const RECORD_BYTES = 320;
/** Pieces are merged for delivery, so this weighs the work of reading one. */
const PIECE_BYTES = 16;

export interface FeedRead extends FeedSlice {
  /** The head at the moment of the read. If `to` is short of it, there is more. */
  head: number;
  readers: string[];
}

/** The rows, pieces and tombstones after a position. Run it in a snapshot. */
export async function readFeed(db: Db, access: Access, from: number): Promise<FeedRead> {
  const conversation = await findConversation(db, access);
  const { id, head, epochs } = conversation;
  const readers = readersOf(conversation);
  if (from >= head) return { from, to: from, entries: [], epochs, head, readers };

  const to = (await findSliceEnd(db, id, from)) ?? head;
  const inSlice = (table: typeof messages | typeof turns | typeof pieces): SQL | undefined =>
    and(eq(table.conversationId, id), gt(table.seq, from), lte(table.seq, to));
  const merged = db
    .select({
      ordinal: pieces.ordinal,
      seq: max(pieces.seq).as("last_seq"),
      length: max(pieces.length).as("last_length"),
      text: sql`string_agg(${pieces.text}, '' order by ${pieces.seq})`.as("joined_text"),
    })
    .from(pieces)
    .where(inSlice(pieces))
    .groupBy(pieces.ordinal)
    .as("merged");

  const slice = toSlice(from, to, {
    conversation,
    messages: await db.select().from(messages).where(inSlice(messages)),
    turns: await db.select().from(turns).where(inSlice(turns)),
    pieces: await db
      .select({
        id: messages.id,
        role: messages.role,
        kind: messages.kind,
        ordinal: messages.ordinal,
        seq: sql`${merged.seq}`.mapWith(Number),
        length: sql`${merged.length}`.mapWith(Number),
        text: sql`${merged.text}`.mapWith(pieces.text),
      })
      .from(merged)
      .innerJoin(messages, and(eq(messages.conversationId, id), eq(messages.ordinal, merged.ordinal))),
  });
  return { ...slice, head, readers };
}

/** The position at which a slice is full, or null if all that is left fits. */
async function findSliceEnd(db: Db, conversationId: string, from: number): Promise<number | null> {
  // Each limit is enough rows to fill a slice alone, so the slice always ends before any of the three lists does.
  const sizes = (table: typeof messages | typeof turns | typeof pieces, bytes: SQL, overhead: number): SQL => sql`(
    select seq, ${bytes} + ${sql.raw(String(overhead))} as size from ${table}
    where conversation_id = ${conversationId} and seq > ${from}
    order by seq limit ${Math.ceil(SLICE_BYTES / overhead)}
  )`;
  const [full] = await db.execute<{ seq: string | number }>(sql`
    select seq from (
      select seq, sum(size) over (order by seq) as total from (
        ${sizes(messages, sql`bytes`, RECORD_BYTES)}
        union all ${sizes(turns, sql`0`, RECORD_BYTES)}
        union all ${sizes(pieces, sql`octet_length(text)`, PIECE_BYTES)}
      ) as changes
    ) as running where total >= ${SLICE_BYTES} order by seq limit 1`);
  return full ? Number(full.seq) : null;
}
