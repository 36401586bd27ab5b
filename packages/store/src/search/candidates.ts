// Finds the messages that have a query's terms, newest first. The index gives its matches in no order, and each costs
// a page read. So it is asked about a few conversations at a time: as many as should fill the page, and no more.
import { type SQL, sql } from "drizzle-orm";
import type { Database, Db } from "../database/database.ts";
import { conversations, searchEntries } from "../schema.ts";
import type { SearchQuery } from "./query.ts";
import { conversationTermOf } from "./terms.ts";

/** So many of the newest messages are tried one by one, which is quickest for a common word, and measures any other. */
const RECENT_MESSAGES = 2000;
/** The index's work grows with the square of the conversations that it is asked about. */
const MAX_STEP_CONVERSATIONS = 400;
const MAX_LISTED_CONVERSATIONS = 3 * MAX_STEP_CONVERSATIONS;
/** A step that falls short costs another. */
const SPARE_MATCHES = 12;
/** A request reads no more messages than this in looking for real matches, and leaves the rest to the next page. */
export const MAX_CANDIDATES = 1000;
const SPARE_CANDIDATES = 5;
/** The index gathers every message that has a prefix, however few conversations it is asked about. */
const COMMON_PREFIX = { sample: 200, matches: 30 };

export type Key = [conversationId: string, ordinal: number];

export interface Wanted {
  /** On `conversations`. */
  visible: SQL;
  /** On `searchEntries`. */
  unseen: SQL;
  /** On an `entry` that has the terms. It reads the message. */
  admitted: SQL;
  query: SearchQuery;
  limit: number;
  /** How many of the candidates so far were real matches. */
  found(): number;
}

const newestFirst = sql`${conversations.updatedAt} desc, ${conversations.serial} desc`;

/** Each list carries on from those before it, and may repeat some of them. */
export async function* widenSearch(database: Database, wanted: Wanted): AsyncGenerator<Key[]> {
  const { query, limit, found } = wanted;
  const recent = await database.run((db) => scanRecent(db, wanted, query.tsquery, RECENT_MESSAGES));
  if (recent.length >= limit) yield recent;

  const matching = await database.run((db) => conditionFor(db, wanted));
  const ahead = await database.run((db) => listNewest(db, wanted));
  const isAllListed = ahead.length < MAX_LISTED_CONVERSATIONS;
  let messagesPerMatch = RECENT_MESSAGES / Math.max(1, recent.length);
  for (let searched = 0; ahead.length > 0; messagesPerMatch = searched / Math.max(1, found())) {
    const enough = countToHold(ahead, (limit - found() + SPARE_MATCHES) * messagesPerMatch);
    // So rare a word has few matches in all, unless a filter is hiding them.
    if (enough > MAX_STEP_CONVERSATIONS && (searched > 0 || recent.length < 2) && !isAllListed) break;
    const step = ahead.splice(0, Math.min(enough, MAX_STEP_CONVERSATIONS));
    const among = step.map(({ serial }) => `'${conversationTermOf(serial)}'`).join("|");
    yield await database.snapshot((db) => askIndex(db, wanted, sql`${matching} and terms @@ ${among}::tsquery`));
    searched += step.reduce((sum, { messages }) => sum + messages, 0);
  }
  if (!isAllListed) yield await database.snapshot((db) => askIndex(db, wanted, matching));
}

/** How many of the conversations it takes to hold so many messages. */
function countToHold(listed: { messages: number }[], messages: number): number {
  let count = 0;
  for (let held = 0; count < listed.length && held <= messages; count++) held += listed[count]?.messages ?? 0;
  return count;
}

async function listNewest(db: Db, { visible }: Wanted): Promise<{ serial: number; messages: number }[]> {
  // As one value, which takes a fraction of the time that so many rows do.
  const [row] = await db.execute<{ listed: string | null }>(sql`
    select json_agg(newest)::text as listed from (
      select serial, message_count as messages from ${conversations}
      where ${visible} order by ${newestFirst} limit ${MAX_LISTED_CONVERSATIONS}
    ) as newest`);
  return JSON.parse(row?.listed ?? "[]");
}

/** A common prefix is kept from the index by `is true`, and tried on the rows that the other words find. */
async function conditionFor(db: Db, wanted: Wanted): Promise<SQL> {
  const { tsquery, conditions } = wanted.query;
  const [others, last = ""] = [conditions.slice(0, -1).join(" & "), conditions.at(-1)];
  const { sample, matches: limit } = COMMON_PREFIX;
  const mayDefer = others !== "" && last.includes(":*");
  if (!mayDefer || (await scanRecent(db, { ...wanted, limit }, last, sample)).length < limit) {
    return sql`terms @@ ${tsquery}::tsquery`;
  }
  return sql`terms @@ ${others}::tsquery and (terms @@ ${last}::tsquery) is true`;
}

/** A lateral join gives its rows in the order of its two parts, so it stops as soon as there are enough. */
function scanRecent(
  db: Db,
  { visible, unseen, admitted, limit }: Wanted,
  tsquery: string,
  count: number,
): Promise<Key[]> {
  return selectKeys(
    db,
    sql`
    select conversation_id, ordinal from (
      select entry.* from (
        select id from ${conversations} where ${visible} order by ${newestFirst} limit ${count}
      ) as listed, lateral (
        select * from ${searchEntries} where conversation_id = listed.id and ${unseen} order by ordinal desc limit ${count}
      ) as entry limit ${count}
    ) as entry where terms @@ ${tsquery}::tsquery and ${admitted} limit ${limit + SPARE_CANDIDATES}`,
  );
}

/** Run it in a transaction. */
async function askIndex(db: Db, { visible, unseen, admitted }: Wanted, matching: SQL): Promise<Key[]> {
  // The embedded database has no statistics, without which a prefix looks too common for the index. With too little
  // memory, a bitmap forgets which of a page's rows matched.
  await db.execute(sql`select set_config('enable_seqscan', 'off', true), set_config('work_mem', '32MB', true)`);
  return selectKeys(
    db,
    sql`
    with found as materialized (
      select conversation_id, ordinal from ${searchEntries} as entry where ${matching} and ${unseen} and ${admitted}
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
