import { type Clock, type Hit, type Listeners, projectNameOf, type RouteInput } from "@rejoin/protocol";
import { and, eq, not, type SQL, sql } from "drizzle-orm";
import { isOneOf } from "../database/bulk.ts";
import type { Database, Db } from "../database/database.ts";
import { agentOf, listedFor } from "../read/lists.ts";
import { conversations, messages, searchEntries } from "../schema.ts";
import type { Commit } from "../write/save-drafts.ts";
import { Query } from "./query.ts";
import { SearchIndex } from "./search-index.ts";
import { searchableText } from "./terms.ts";

/** How many of the newest messages are tried one by one before the index is asked. */
const RECENT_MESSAGES = 3000;
/** How many messages with the right pieces are read, at most, in looking for real matches. */
const MAX_CANDIDATES = 1000;
const CANDIDATES_PER_READ = 50;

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
  async find(userId: string, { q, project, agent, limit }: RouteInput<"search">): Promise<Hit[]> {
    const query = new Query(q);
    if (!query.tsquery) return [];
    const visible = sql`${listedFor(userId, { project, agent })}`;
    const matches = sql`terms @@ ${query.tsquery}::tsquery`;

    const recent = await this.#database.run((db) => findRecent(db, visible, matches, 2 * limit));
    const hits = recent.length >= limit ? await this.#confirm(recent, query, limit) : [];
    if (hits.length === limit) return hits;
    return this.#confirm(await this.#database.snapshot((db) => findAnywhere(db, visible, matches)), query, limit);
  }

  async #confirm(candidates: Key[], query: Query, limit: number): Promise<Hit[]> {
    const hits: Hit[] = [];
    for (let start = 0; start < candidates.length && hits.length < limit; ) {
      const keys = candidates.slice(start, start + (start === 0 ? limit : CANDIDATES_PER_READ));
      start += keys.length;
      const rows = await this.#database.run((db) => readCandidates(db, keys));
      for (const key of keys) {
        const row = rows.find(({ conversationId, ordinal }) => conversationId === key[0] && ordinal === key[1]);
        const excerpt = row && query.excerpt(searchableText(row));
        if (!excerpt) continue;
        const { conversationId, messageId, title, agent, role, kind } = row;
        const about = { title, agent, role, kind, project: projectNameOf(row), createdAt: row.createdAt.toISOString() };
        hits.push({ conversationId, messageId, ...excerpt, ...about });
      }
    }
    return hits.slice(0, limit);
  }
}

async function selectKeys(db: Db, statement: SQL): Promise<Key[]> {
  const rows = await db.execute<{ conversation_id: string; ordinal: string | number }>(statement);
  return rows.map((row) => [row.conversation_id, Number(row.ordinal)]);
}

/** A lateral join gives its rows in the order of its two parts, so it stops as soon as there are enough. */
function findRecent(db: Db, visible: SQL, matches: SQL, limit: number): Promise<Key[]> {
  return selectKeys(
    db,
    sql`
    select conversation_id, ordinal from (
      select entry.* from (
        select id from ${conversations} where ${visible} order by ${newestFirst} limit ${RECENT_MESSAGES}
      ) as listed, lateral (
        select * from ${searchEntries} where conversation_id = listed.id order by ordinal desc limit ${RECENT_MESSAGES}
      ) as entry limit ${RECENT_MESSAGES}
    ) as recent where ${matches} limit ${limit}`,
  );
}

/** Run it in a transaction. */
async function findAnywhere(db: Db, visible: SQL, matches: SQL): Promise<Key[]> {
  // The embedded database has no statistics, without which a prefix looks too common for the index.
  await db.execute(sql`set local enable_seqscan = off`);
  return selectKeys(
    db,
    sql`
    with found as materialized (select conversation_id, ordinal from ${searchEntries} where ${matches})
    select conversation_id, ordinal from found join ${conversations} on ${conversations.id} = conversation_id
    where ${visible} order by ${newestFirst}, ordinal desc limit ${MAX_CANDIDATES}`,
  );
}

function readCandidates(db: Db, keys: Key[]) {
  const { conversationId, id: messageId, ordinal, role, kind, text, data, createdAt } = messages;
  const { title, project, workspace } = conversations;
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
      agent: agentOf,
    })
    .from(messages)
    .innerJoin(conversations, eq(conversations.id, conversationId))
    .where(and(isOneOf([conversationId, ordinal], keys), not(messages.deleted)));
}
