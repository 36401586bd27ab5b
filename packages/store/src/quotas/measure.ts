// Use is measured from the rows and never kept in a counter, so no write pays for it and no crash or restore skews it.
import { type SQL, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { WEIGHTS } from "./weights.ts";

const weight = (name: keyof typeof WEIGHTS): SQL => sql.raw(`${WEIGHTS[name]}`);

/**
 * All that is in a user's own conversations, and what they have added to those in which they are a writer. Only a message
 * says who wrote it. So there, an attachment counts unless someone else's prompt has it, and so do all writers' turns and
 * all producers.
 */
export async function measureUser(db: Db, userId: string): Promise<number> {
  const isTheirs = sql`(is_own or m.user_id = ${userId})`;
  const isAnothers = sql`exists (
    select from messages m where m.conversation_id = a.conversation_id and m.prompt_index is not null
      and m.user_id is distinct from ${userId} and strpos(m.data, '"' || a.id || '"') > 0)`;
  const [row] = await db.execute<{ bytes: number }>(sql`
    with reached as materialized (
      select id as conversation_id, owner_id = ${userId} as is_own from conversations
      where not deleted and (owner_id = ${userId} or members ->> ${userId}::text = 'write')
    ), files as (
      select sha256, max(size) + count(*) * ${weight("attachment")} as bytes
      from reached join attachments a using (conversation_id) where is_own or not ${isAnothers} group by sha256
    )
    select coalesce(sum(bytes), 0)::float8 as bytes from (
      select sum(case when deleted then ${weight("deletedConversation")} else ${weight("conversation")} end
        + coalesce(octet_length(options), 0)) as bytes
      from conversations where owner_id = ${userId}
      union all select sum(bytes + ${weight("message")})
      from reached join messages m using (conversation_id) where ${isTheirs}
      union all select sum(octet_length(p.text) + ${weight("piece")})
      from reached join pieces p using (conversation_id) join messages m using (conversation_id, ordinal) where ${isTheirs}
      union all select count(*) * ${weight("turn")}
      from reached join turns using (conversation_id) where is_own or author = 'writer'
      union all select count(*) * ${weight("producer")} from reached join producers using (conversation_id)
      union all select sum(bytes) from files
    ) as parts`);
  return row?.bytes ?? 0;
}

/** About what a fork adds. It shares its attachments' bytes with its source. */
export async function measureFork(db: Db, sourceId: string, lastOrdinal: number): Promise<number> {
  const [row] = await db.execute<{ bytes: number }>(sql`
    select coalesce(sum(bytes + ${weight("message")}), 0)::float8 as bytes from messages
    where conversation_id = ${sourceId} and ordinal <= ${lastOrdinal} and not deleted`);
  return WEIGHTS.conversation + (row?.bytes ?? 0);
}
