import { getTableColumns, type SQL, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { type FeedSlice, toSlice } from "../records.ts";
import { conversations, messages, pieces, turns } from "../schema.ts";
import { type Access, assertAllowed, readersOf } from "./conversations.ts";
import { RowPart, type WideRow } from "./row-part.ts";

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

const PARTS = {
  conversation: new RowPart("conversation", getTableColumns(conversations)),
  cut: new RowPart("cut", { seq: pieces.seq }),
  message: new RowPart("message", getTableColumns(messages)),
  turn: new RowPart("turn", getTableColumns(turns)),
  piece: new RowPart("piece", {
    ...{ id: messages.id, role: messages.role, kind: messages.kind },
    ...{ ordinal: pieces.ordinal, seq: pieces.seq, length: pieces.length, text: pieces.text },
  }),
};
const FIELDS = sql.join(
  Object.values(PARTS).map(({ fields }) => fields),
  sql`, `,
);

/** The rows, pieces and tombstones after a position. It is one statement, and so sees one moment. */
export async function readFeed(db: Db, access: Access, from: number): Promise<FeedRead> {
  const rows = await db.execute<WideRow>(selectFeed(access.conversationId, from));
  const [conversation] = PARTS.conversation.pick(rows);
  assertAllowed(conversation, access, "read");
  const { head, epochs } = conversation;
  const readers = readersOf(conversation);
  if (from >= head) return { from, to: from, entries: [], epochs, head, readers };

  const slice = toSlice(from, PARTS.cut.pick(rows)[0]?.seq ?? head, {
    conversation,
    messages: PARTS.message.pick(rows),
    turns: PARTS.turn.pick(rows),
    pieces: PARTS.piece.pick(rows),
  });
  return { ...slice, head, readers };
}

function selectFeed(id: string, from: number): SQL {
  const since = sql`conversation_id = ${id} and seq > ${from}`;
  const inSlice = sql`${since} and seq <= coalesce((select seq from cut), ${sql.raw(`${Number.MAX_SAFE_INTEGER}`)})`;
  return sql`
    with cut as (${selectCut(since)})
    select ${FIELDS} from (select * from conversations where id = ${id}) as conversation
    full join cut on false
    full join (
      select id, role, kind, merged.* from (
        select ordinal, max(seq) as seq, max(length) as length, string_agg(text, '' order by seq) as text
        from pieces where ${inSlice} group by ordinal
      ) as merged join messages on conversation_id = ${id} and messages.ordinal = merged.ordinal
    ) as piece on false
    full join (select * from turns where ${inSlice}) as turn on false
    full join (select * from messages where ${inSlice}) as message on false`;
}

/** The position at which a slice is full. There is none if all that is left fits. */
function selectCut(since: SQL): SQL {
  // Each limit is enough rows to fill a slice alone, so the slice always ends before any of the three lists does.
  const sizes = (table: string, bytes: string, overhead: number): SQL => sql`(
    ${sql.raw(`select seq, ${bytes} + ${overhead} as size from ${table}`)} where ${since}
    ${sql.raw(`order by seq limit ${Math.ceil(SLICE_BYTES / overhead)}`)}
  )`;
  return sql`
    select seq from (
      select seq, sum(size) over (order by seq) as total from (
        ${sizes("messages", "bytes", RECORD_BYTES)}
        union all ${sizes("turns", "0", RECORD_BYTES)}
        union all ${sizes("pieces", "octet_length(text)", PIECE_BYTES)}
      ) as changes
    ) as running where total >= ${sql.raw(`${SLICE_BYTES}`)} order by seq limit 1`;
}
