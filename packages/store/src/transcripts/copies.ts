import { sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";

/**
 * The transcripts of the same folder that begin with one of this one's messages, or that have the message which this
 * one begins with. A message takes its id from its record, so only a copy of the record gives the same id.
 * A row that was stored under another id has that one as its alias.
 */
export async function listOverlapping(db: Db, id: string): Promise<string[]> {
  const rows = await db.execute<{ id: string }>(sql`
    with pairs as materialized (
      select other.id, case when other.created_at > own.created_at then own.id else other.id end as earlier,
        case when other.created_at > own.created_at then other.id else own.id end as later
      from conversations own
      join conversations other on other.source_agent = own.source_agent and other.workspace = own.workspace
        and other.created_at <= own.updated_at and other.updated_at >= own.created_at
      where own.id = ${id} and other.id <> own.id and not other.deleted
        and own.forked_from is null and other.forked_from is null
    )
    select pairs.id from pairs,
      lateral (select id from messages where conversation_id = later and not deleted order by ordinal limit 1) stored,
      lateral (
        select coalesce(min(alias), stored.id) as id from message_aliases
        where conversation_id = later and message_id = stored.id
      ) given
    where coalesce(
      (select true from messages where conversation_id = earlier and id = given.id),
      (select true from message_aliases where conversation_id = earlier and alias = given.id))`);
  return rows.map((row) => row.id);
}
