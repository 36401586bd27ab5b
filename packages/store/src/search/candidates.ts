// Finds the messages that have a query's terms, newest first. The index must visit every match to say which are the
// newest, and that is slow unless there are few. So narrower searches come first, any of which may fill the page.
import { type SQL, sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import type { Database, Db } from "../database/database.ts";
import { conversations, searchEntries } from "../schema.ts";
import { weekTermOf } from "./terms.ts";

/** How many of the newest messages are tried one by one, and how many if that looks promising. */
const RECENT_MESSAGES = 2000;
const MORE_RECENT_MESSAGES = 6000;
const RECENT_CONVERSATIONS = 300;
/** Past this many, no more messages are read in looking for real matches. */
const MAX_CANDIDATES = 1000;
const SPARE_CANDIDATES = 5;

export type Key = [conversationId: string, ordinal: number];

export interface Wanted {
  /** On `conversations`. */
  visible: SQL;
  /** On `searchEntries`. */
  unseen: SQL;
  tsquery: string;
  limit: number;
}

const newestFirst = sql`${conversations.updatedAt} desc, ${conversations.serial} desc`;

/** Each list is the start of the next. All but the last are long enough to fill the page. */
export async function* widenSearch(database: Database, wanted: Wanted): AsyncGenerator<Key[]> {
  const { visible, tsquery, limit } = wanted;
  let keys = await database.run((db) => scanRecent(db, wanted, RECENT_MESSAGES));
  if (keys.length < limit && keys.length / RECENT_MESSAGES > limit / MORE_RECENT_MESSAGES) {
    keys = await database.run((db) => scanRecent(db, wanted, MORE_RECENT_MESSAGES));
  }
  if (keys.length >= limit) yield keys;

  const { id, createdAt } = conversations;
  const recent = await database.run((db) =>
    db.select({ id, createdAt }).from(conversations).where(visible).orderBy(newestFirst).limit(RECENT_CONVERSATIONS),
  );
  if (recent.length === RECENT_CONVERSATIONS) {
    const weeks = [...new Set(recent.map((one) => `'${weekTermOf(one.createdAt)}'`))].join(" | ");
    const among = sql`${id} = any(${arrayOf(
      id,
      recent.map((one) => one.id),
    )})`;
    keys = await database.snapshot((db) =>
      askIndex(db, { ...wanted, visible: among, tsquery: `${tsquery} & (${weeks})` }),
    );
    if (keys.length >= limit) yield keys;
  }
  yield await database.snapshot((db) => askIndex(db, wanted));
}

/** A lateral join gives its rows in the order of its two parts, so it stops as soon as there are enough. */
function scanRecent(db: Db, { visible, unseen, tsquery, limit }: Wanted, count: number): Promise<Key[]> {
  return selectKeys(
    db,
    sql`
    select conversation_id, ordinal from (
      select entry.* from (
        select id from ${conversations} where ${visible} order by ${newestFirst} limit ${count}
      ) as listed, lateral (
        select * from ${searchEntries} where conversation_id = listed.id and ${unseen} order by ordinal desc limit ${count}
      ) as entry limit ${count}
    ) as recent where terms @@ ${tsquery}::tsquery limit ${limit + SPARE_CANDIDATES}`,
  );
}

/** Run it in a transaction. */
async function askIndex(db: Db, { visible, unseen, tsquery }: Wanted): Promise<Key[]> {
  // The embedded database has no statistics, without which a prefix looks too common for the index. With too little
  // memory, a bitmap forgets which of a page's rows matched.
  await db.execute(sql`select set_config('enable_seqscan', 'off', true), set_config('work_mem', '32MB', true)`);
  return selectKeys(
    db,
    sql`
    with found as materialized (
      select conversation_id, ordinal from ${searchEntries} where terms @@ ${tsquery}::tsquery and ${unseen}
    )
    select conversation_id, ordinal
    from (select conversation_id, array_agg(ordinal) as ordinals from found group by conversation_id) as grouped,
      lateral (select * from ${conversations} where id = conversation_id limit 1) as conversations,
      unnest(ordinals) as ordinal
    where ${visible} order by ${newestFirst}, ordinal desc limit ${MAX_CANDIDATES}`,
  );
}

async function selectKeys(db: Db, statement: SQL): Promise<Key[]> {
  const rows = await db.execute<{ conversation_id: string; ordinal: string | number }>(statement);
  return rows.map((row) => [row.conversation_id, Number(row.ordinal)]);
}
