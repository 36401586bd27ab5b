import { and, eq, getTableColumns, gt, lte, max, type SQL, sql } from "drizzle-orm";
import { type Db, prepared } from "../database/database.ts";
import { type FeedSlice, toSlice } from "../records.ts";
import { conversations, messages, pieces, turns } from "../schema.ts";
import { type Access, assertAllowed, readersOf } from "./conversations.ts";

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

type Changing = typeof messages | typeof turns | typeof pieces;

const ID = sql.placeholder("conversationId");
const FROM = sql.placeholder("from");

/** The rows, pieces and tombstones after a position. It is one statement, and so sees one moment. */
export async function readFeed(db: Db, access: Access, from: number): Promise<FeedRead> {
  const rows = await selectFeed(db).execute({ conversationId: access.conversationId, from });
  const conversation = rows.find((row) => row.conversation)?.conversation ?? undefined;
  assertAllowed(conversation, access, "read");
  const { head, epochs } = conversation;
  const readers = readersOf(conversation);
  if (from >= head) return { from, to: from, entries: [], epochs, head, readers };

  const slice = toSlice(from, rows.find((row) => row.cut)?.cut?.seq ?? head, {
    conversation,
    messages: rows.flatMap(({ message }) => message ?? []),
    turns: rows.flatMap(({ turn }) => turn ?? []),
    pieces: rows.flatMap(({ piece }) => piece ?? []),
  });
  return { ...slice, head, readers };
}

/** A full join on `false` is a union whose parts keep their own columns, so each row of the result has one part. */
const selectFeed = prepared((db) => {
  const cut = db.$with("cut", { seq: pieces.seq }).as(selectCut());
  const end = sql`coalesce((select seq from cut), ${sql.raw(`${Number.MAX_SAFE_INTEGER}`)})`;
  const inSlice = (table: Changing): SQL | undefined =>
    and(eq(table.conversationId, ID), gt(table.seq, FROM), lte(table.seq, end));
  const merged = db
    .select({
      ordinal: pieces.ordinal,
      seq: max(pieces.seq).as("last_seq"),
      length: max(pieces.length).as("last_length"),
      text: sql`string_agg(${pieces.text}, '' order by ${pieces.seq})`.mapWith(pieces.text).as("joined_text"),
    })
    .from(pieces)
    .where(inSlice(pieces))
    .groupBy(pieces.ordinal)
    .as("merged");
  const { id, role, kind, ordinal } = getTableColumns(messages);
  const piece = db
    .select({ id, role, kind, ordinal, seq: merged.seq, length: merged.length, text: merged.text })
    .from(merged)
    .innerJoin(messages, and(eq(messages.conversationId, ID), eq(messages.ordinal, merged.ordinal)))
    .as("piece");
  return db
    .with(cut)
    .select()
    .from(db.select().from(conversations).where(eq(conversations.id, ID)).as("conversation"))
    .fullJoin(cut, sql`false`)
    .fullJoin(piece, sql`false`)
    .fullJoin(db.select().from(turns).where(inSlice(turns)).as("turn"), sql`false`)
    .fullJoin(db.select().from(messages).where(inSlice(messages)).as("message"), sql`false`);
});

/** The position at which a slice is full. There is none if all that is left fits. */
function selectCut(): SQL {
  // Each limit is enough rows to fill a slice alone, so the slice always ends before any of the three lists does.
  const sizes = (table: Changing, bytes: SQL, overhead: number): SQL => sql`(
    select seq, ${bytes} + ${sql.raw(`${overhead}`)} as size from ${table}
    where conversation_id = ${ID} and seq > ${FROM}
    order by seq limit ${sql.raw(`${Math.ceil(SLICE_BYTES / overhead)}`)}
  )`;
  return sql`
    select seq from (
      select seq, sum(size) over (order by seq) as total from (
        ${sizes(messages, sql`bytes`, RECORD_BYTES)}
        union all ${sizes(turns, sql`0`, RECORD_BYTES)}
        union all ${sizes(pieces, sql`octet_length(text)`, PIECE_BYTES)}
      ) as changes
    ) as running where total >= ${sql.raw(`${SLICE_BYTES}`)} order by seq limit 1`;
}
