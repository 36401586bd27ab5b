import {
  type Clock,
  type Hit,
  type Listeners,
  projectNameOf,
  type RouteInput,
  type RouteReply,
} from "@rejoin/protocol";
import { and, eq, not, type SQL, sql } from "drizzle-orm";
import { isAmong } from "../database/bulk.ts";
import { type Database, type Db, prepared } from "../database/database.ts";
import { agentOf, cursorAt, listedFor, olderThan } from "../read/lists.ts";
import { type ConversationRow, conversations, type MessageRow, messages, searchEntries } from "../schema.ts";
import type { Commit } from "../write/save-drafts.ts";
import { Query } from "./query.ts";
import { SearchIndex } from "./search-index.ts";
import { searchableText } from "./terms.ts";

/** How many of the newest messages are tried one by one before the index is asked. */
const RECENT_MESSAGES = 2000;
/** And how many, if that shows the word to be fairly common. In a large index, the two ways then cost about the same. */
const MORE_RECENT_MESSAGES = 16_000;
/** How many messages with the right pieces are read, at most, in looking for real matches. */
const MAX_CANDIDATES = 1000;
const SPARE_CANDIDATES = 5;
const CANDIDATES_PER_READ = 25;

type Found = Omit<RouteReply<"search">, "unindexed">;
type Key = [conversationId: string, ordinal: number];

const newestFirst = sql`${conversations.updatedAt} desc, ${conversations.serial} desc`;

export class Search {
  readonly index: SearchIndex;
  readonly #database: Database;

  constructor(database: Database, commits: Listeners<Commit>, clock: Clock, onError: (error: unknown) => void) {
    this.#database = database;
    this.index = new SearchIndex(database, commits, clock, onError);
  }

  /**
   * The newest matches, conversation by conversation. The index must visit every match to find the newest, which is
   * slow for a common word. But a common word fills the page from the newest messages alone, so those are tried first.
   */
  async find(userId: string, input: RouteInput<"search">): Promise<Found> {
    const { q, project, agent, limit, cursor, skipRest } = input;
    const query = new Query(q);
    if (!query.tsquery) return { hits: [], cursor: null };
    const [, place = cursor, conversationId, ordinal] = /^(.*)\.([\w-]+)\.(\d{1,15})$/.exec(cursor ?? "") ?? [];
    const visible = sql`${and(listedFor(userId, { project, agent }), place === undefined ? undefined : olderThan(place, !skipRest))}`;
    const isUnseen = ordinal ? sql`(conversation_id <> ${conversationId} or ordinal < ${ordinal})` : sql`true`;
    const matches = sql`terms @@ ${query.tsquery}::tsquery and ${isUnseen}`;

    const tryRecent = (count: number): Promise<Key[]> =>
      this.#database.run((db) => findRecent(db, { visible, matches, count, limit: limit + SPARE_CANDIDATES }));
    let recent = await tryRecent(RECENT_MESSAGES);
    if (recent.length < limit && recent.length / RECENT_MESSAGES > limit / MORE_RECENT_MESSAGES)
      recent = await tryRecent(MORE_RECENT_MESSAGES);
    const found = recent.length >= limit ? await this.#confirm(recent, query, limit) : null;
    if (found?.cursor) return found;
    return this.#confirm(await this.#database.snapshot((db) => findAnywhere(db, visible, matches)), query, limit);
  }

  async #confirm(candidates: Key[], query: Query, limit: number): Promise<Found> {
    const hits: Hit[] = [];
    for (let start = 0; start < candidates.length; ) {
      const keys = candidates.slice(start, start + Math.max(limit - hits.length, start > 0 ? CANDIDATES_PER_READ : 0));
      start += keys.length;
      const rows = await this.#database.run((db) => readCandidates(db, keys));
      for (const key of keys) {
        const row = rows.find(({ conversationId, ordinal }) => conversationId === key[0] && ordinal === key[1]);
        const excerpt = row && query.excerpt(searchableText(row));
        if (!excerpt) continue;
        const { conversationId, messageId, title, agent, role, kind } = row;
        const about = { title, agent, role, kind, project: projectNameOf(row), createdAt: row.createdAt.toISOString() };
        hits.push({ conversationId, messageId, ...excerpt, ...about });
        if (hits.length === limit) return { hits, cursor: `${cursorAt(row)}.${conversationId}.${row.ordinal}` };
      }
    }
    return { hits, cursor: null };
  }
}

async function selectKeys(db: Db, statement: SQL): Promise<Key[]> {
  const rows = await db.execute<{ conversation_id: string; ordinal: string | number }>(statement);
  return rows.map((row) => [row.conversation_id, Number(row.ordinal)]);
}

/** A lateral join gives its rows in the order of its two parts, so it stops as soon as there are enough. */
function findRecent(
  db: Db,
  { visible, matches, count, limit }: { visible: SQL; matches: SQL; count: number; limit: number },
): Promise<Key[]> {
  return selectKeys(
    db,
    sql`
    select conversation_id, ordinal from (
      select entry.* from (
        select id from ${conversations} where ${visible} order by ${newestFirst} limit ${count}
      ) as listed, lateral (
        select * from ${searchEntries} where conversation_id = listed.id order by ordinal desc limit ${count}
      ) as entry limit ${count}
    ) as recent where ${matches} limit ${limit}`,
  );
}

/** Run it in a transaction. */
async function findAnywhere(db: Db, visible: SQL, matches: SQL): Promise<Key[]> {
  // The embedded database has no statistics, without which a prefix looks too common for the index.
  // And with too little memory, a bitmap forgets which rows of a page matched.
  await db.execute(sql`select set_config('enable_seqscan', 'off', true), set_config('work_mem', '32MB', true)`);
  return selectKeys(
    db,
    sql`
    with found as materialized (select conversation_id, ordinal from ${searchEntries} where ${matches})
    select conversation_id, ordinal from found join ${conversations} on ${conversations.id} = conversation_id
    where ${visible} order by ${newestFirst}, ordinal desc limit ${MAX_CANDIDATES}`,
  );
}

type Candidate = Pick<MessageRow, "conversationId" | "ordinal" | "role" | "kind" | "text" | "data" | "createdAt"> &
  Pick<ConversationRow, "title" | "project" | "workspace" | "updatedAt" | "serial"> & {
    messageId: string;
    agent: string | null;
  };

const selectCandidates = prepared((db) => {
  const { conversationId, id: messageId, ordinal, role, kind, text, data, createdAt } = messages;
  const { title, project, workspace, updatedAt, serial } = conversations;
  return db
    .select({
      conversationId,
      messageId,
      ordinal,
      role,
      kind,
      text,
      data,
      createdAt,
      title,
      project,
      workspace,
      updatedAt,
      serial,
      agent: agentOf,
    })
    .from(messages)
    .innerJoin(conversations, eq(conversations.id, conversationId))
    .where(
      and(
        isAmong([conversationId, ordinal], [sql.placeholder("ids"), sql.placeholder("ordinals")]),
        not(messages.deleted),
      ),
    );
});

function readCandidates(db: Db, keys: Key[]): Promise<Candidate[]> {
  return selectCandidates(db).execute({ ids: keys.map(([id]) => id), ordinals: keys.map(([, ordinal]) => ordinal) });
}
