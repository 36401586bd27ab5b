import { sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";

/**
 * The transcripts of the same folder that begin with one of this one's messages, or that have the message which this
 * one begins with. A message takes its id from its record, so only a copy of the record gives the same id.
 */
export async function listOverlapping(db: Db, id: string): Promise<string[]> {
  const rows = await db.execute<{ id: string }>(sql`
    select other.id from conversations own
    join conversations other on other.source_agent = own.source_agent and other.workspace = own.workspace
      and other.created_at <= own.updated_at and other.updated_at >= own.created_at
    where own.id = ${id} and other.id <> own.id and not other.deleted
      and own.forked_from is null and other.forked_from is null
      and (select true from messages
        where conversation_id = case when other.created_at > own.created_at then own.id else other.id end and id = (
          select id from messages
          where conversation_id = case when other.created_at > own.created_at then other.id else own.id end and not deleted
          order by ordinal limit 1))`);
  return rows.map((row) => row.id);
}
