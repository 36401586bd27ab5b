// Ways to free a conversation of its backup, so that another session can be its own. Run each in a transaction.
import { sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";

/** Gives a conversation's backup to a new, archived one. */
export async function setAside(db: Db, id: string, newId: string): Promise<void> {
  await db.execute(sql`
    insert into conversations (id, owner_id, source_agent, source_id, title, disk, archived, created_at, updated_at)
    select ${newId}, owner_id, source_agent, source_id, '', disk, true, created_at, updated_at
    from conversations where id = ${id}`);
  await db.execute(sql`update transcripts set id = ${newId}, version = version + 1 where id = ${id}`);
  await db.execute(sql`update transcripts set parent_id = ${newId} where parent_id = ${id}`);
  await db.execute(sql`update transcripts set base_id = ${newId} where base_id = ${id}`);
  await db.execute(sql`update revisions set transcript_id = ${newId} where transcript_id = ${id}`);
  await db.execute(sql`update conversations set session_id = null where id = ${id}`);
  await detach(db, id);
}

export async function discard(db: Db, id: string): Promise<void> {
  await db.execute(sql`delete from transcripts where id = ${id}`);
  await db.execute(sql`delete from revisions where transcript_id = ${id}`);
  await detach(db, id);
}

/** Its reading stays, on a basis that no transcript has, since the rows that it has imported do. */
async function detach(db: Db, id: string): Promise<void> {
  await db.execute(sql`
    update conversations set source_agent = null, source_id = null, disk = null, version = version + 1,
      reading = (reading - 'overwritten') || '{"basis": "detached", "revision": 1, "ancestors": []}'
    where id = ${id}`);
}
