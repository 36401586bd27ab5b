// An archive of a damaged database lacks rows that its other rows refer to. These steps let all the rest be loaded and read.
import { sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { type ForeignKey, orphansOf } from "./foreign-keys.ts";

/** Drops these keys. What it gives makes the rows fit them, and puts them back. */
export async function suspendForeignKeys(db: Db, keys: ForeignKey[]): Promise<() => Promise<void>> {
  const run = (statement: string): Promise<unknown> => db.execute(sql.raw(statement));
  for (const { table, name } of keys) await run(`alter table ${table} drop constraint ${name}`);

  return async () => {
    for (const key of keys) {
      const { table, name, definition, column, parent } = key;
      const orphans = orphansOf(key);
      // A lost user gets a stand-in, since their conversations must not go with them.
      await run(
        parent === "users"
          ? `insert into users (id, name, created_at) select distinct ${column}, 'Unknown', now() from ${orphans}`
          : `delete from ${orphans}`,
      );
      await run(`alter table ${table} add constraint ${name} ${definition}`);
    }
  };
}

/** Run it on today's schema. */
export async function mendConversations(db: Db): Promise<void> {
  await db.execute(sql`insert into epoch (number) select 0 where not exists (select from epoch)`);
  await db.execute(
    sql`insert into users (id, name, created_at) values ('owner', 'Owner', now()) on conflict do nothing`,
  );
  await db.execute(sql`
    delete from pieces p
    where not exists (select from messages m where m.conversation_id = p.conversation_id and m.ordinal = p.ordinal)`);
  // These prompts may have been written for another agent than the one that is given below, so they wait for a person.
  await db.execute(sql`
    update turns t set held = true
    where status = 'queued' and author = 'driver' and not exists (select from conversations where id = t.conversation_id)`);
  // Messages whose conversation is lost get a new one. An imported one counts as read under a basis that no transcript
  // has, so that its importer fits its rows to the transcript again, and names its agent.
  // No row says which agent answered any other, so the model, which needs no folder and no session, carries on.
  await db.execute(sql`
    insert into conversations (id, owner_id, title, head, last_message_ordinal, last_turn_ordinal, last_prompt_index,
      created_at, updated_at, latest_turn_id, agent, reading)
    select m.conversation_id, 'owner', 'Recovered conversation',
      greatest(max(seq), (select max(seq) from turns where conversation_id = m.conversation_id),
        (select max(seq) from pieces where conversation_id = m.conversation_id)),
      max(ordinal), (select coalesce(max(ordinal), 0) from turns where conversation_id = m.conversation_id),
      coalesce(max(prompt_index), 0), min(created_at), max(updated_at),
      (select id from turns where conversation_id = m.conversation_id and starts_after is not null
        order by started_at desc, ordinal desc limit 1),
      case when bool_or(author = 'driver') and not exists (select from transcripts where id = m.conversation_id)
        then 'model' end,
      (select jsonb_build_object('basis', 'lost', 'round', extract(epoch from now())::bigint, 'revision', 1,
        'ancestors', '[]'::jsonb, 'ops', 0, 'version', version)
        from transcripts where id = m.conversation_id)
    from messages m where not exists (select from conversations where id = m.conversation_id)
    group by m.conversation_id`);
  await db.execute(sql`
    update conversations c
    set message_count = (select count(*) from messages where conversation_id = c.id and not deleted)`);
}
