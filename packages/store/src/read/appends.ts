import { sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { unescapeText } from "../exact-text.ts";
import { appendEntry, type ChangedRows, type FeedSlice } from "../records.ts";
import { type ConversationRow, conversations } from "../schema.ts";
import { readersOf } from "./conversations.ts";

const MAX_POSITIONS = 1000;
const MAX_BYTES = 32 * 1024;

export interface Appends extends FeedSlice {
  conversationId: string;
  readers: string[];
}

type Row = Pick<ConversationRow, "id" | "ownerId" | "members" | "trashedAt" | "epochs"> & {
  head: string;
  pieces: ChangedRows["pieces"];
};

/**
 * The change feed of many conversations in one statement, which is how one process follows another's streams.
 * It leaves out those that have had anything but a few appends.
 */
export async function readAppends(db: Db, positions: Map<string, number>): Promise<Appends[]> {
  const since = sql`conversation_id = asked.id and seq > asked.position`;
  const rows = await db.execute<Row>(sql`
    select id, owner_id as "ownerId", members, trashed_at as "trashedAt", head, epochs, (
      select json_agg(merged order by merged.seq) from (
        select id, role, kind, piece.* from (
          select ordinal, max(seq) as seq, max(length) as length, string_agg(text, '' order by seq) as text
          from pieces where ${since} group by ordinal
        ) as piece join messages on conversation_id = asked.id and messages.ordinal = piece.ordinal
      ) as merged
    ) as pieces
    from unnest(${arrayOf(conversations.id, [...positions.keys()])}, ${arrayOf(conversations.head, [...positions.values()])})
      as asked (id, position)
    join conversations using (id)
    where case when deleted or trashed_at is not null or seq > position or head - position not between 1 and ${sql.raw(`${MAX_POSITIONS}`)} then false else
      not exists (select from messages where ${since}) and not exists (select from turns where ${since})
      and (select sum(octet_length(text)) from pieces where ${since}) <= ${sql.raw(`${MAX_BYTES}`)}
    end`);
  return rows.map((row) => ({
    conversationId: row.id,
    readers: readersOf(row),
    epochs: row.epochs,
    from: positions.get(row.id) ?? 0,
    to: Number(row.head),
    entries: row.pieces.map((piece) =>
      appendEntry({ ...piece, kind: unescapeText(piece.kind), text: unescapeText(piece.text) }),
    ),
  }));
}
