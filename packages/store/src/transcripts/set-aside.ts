import { sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";

/**
 * Run it in a transaction. Gives a conversation's backup to a new, archived one, which leaves the first free for another
 * session. Its reading stays, on a basis that no transcript has, since the rows that it has imported do.
 */
export async function setAside(db: Db, id: string, newId: string): Promise<void> {
  await db.execute(sql`
    insert into conversations (id, owner_id, source_agent, source_id, title, disk, archived, created_at, updated_at)
    select ${newId}, owner_id, source_agent, source_id, '', disk, true, created_at, updated_at
    from conversations where id = ${id}`);
  await db.execute(sql`update transcripts set id = ${newId}, version = version + 1 where id = ${id}`);
  await db.execute(sql`update transcripts set parent_id = ${newId} where parent_id = ${id}`);
  await db.execute(sql`update transcripts set base_id = ${newId} where base_id = ${id}`);
  await db.execute(sql`update revisions set transcript_id = ${newId} where transcript_id = ${id}`);
  await db.execute(sql`
    update conversations set source_agent = null, source_id = null, session_id = null, disk = null, version = version + 1,
      reading = (reading - 'overwritten') || '{"basis": "set aside", "revision": 1, "ancestors": []}'
    where id = ${id}`);
}
