import {
  type Clock,
  type Hit,
  type Listeners,
  projectNameOf,
  type RouteInput,
  type RouteReply,
} from "@rejoin/protocol";
import { and, eq, gte, lt, not, type SQL, sql } from "drizzle-orm";
import { isAmong } from "../database/bulk.ts";
import { type Database, prepared } from "../database/database.ts";
import { cursorAt, listedFor, olderThan } from "../read/lists.ts";
import { conversations, messages } from "../schema.ts";
import type { Commit } from "../write/difference.ts";
import { type Key, MAX_CANDIDATES, widenSearch } from "./candidates.ts";
import { withoutRepeats } from "./inherited.ts";
import { SearchQuery } from "./query.ts";
import { withSplitWords } from "./seams.ts";
import { SearchIndex } from "./search-index.ts";
import { searchableText } from "./searchable-text.ts";

const CANDIDATES_PER_READ = 50;

type Found = Omit<RouteReply<"search">, "unindexed">;

export class Search {
  readonly index: SearchIndex;
  readonly #database: Database;

  constructor(database: Database, commits: Listeners<Commit>, clock: Clock, onError: (error: unknown) => void) {
    this.#database = database;
    this.index = new SearchIndex(database, commits, clock, onError);
  }

  /** The newest matches, conversation by conversation. */
  async find(userId: string, input: RouteInput<"search">): Promise<Found> {
    const { q, project, agent, host, limit, cursor, skipRest } = input;
    const query = new SearchQuery(q);
    if (!query.tsquery) return { hits: [], cursor: null };
    const [, place = cursor, conversationId, ordinal] = /^(.*)\.([\w-]+)\.(\d{1,15})$/.exec(cursor ?? "") ?? [];
    const isSearched = listedFor(userId, { project, agent, host });
    const isRecent = input.since ? gte(conversations.updatedAt, new Date(input.since)) : undefined;
    const visible = sql`${and(isSearched, isRecent, place === undefined ? undefined : olderThan(place, !skipRest))}`;
    const unseen = ordinal ? sql`(conversation_id <> ${conversationId} or ordinal < ${ordinal})` : sql`true`;

    const hits: Hit[] = [];
    const tried = new Set<string>();
    const wanted = { visible, unseen, admitted: admittedBy(input), query, limit, found: () => hits.length };
    for await (const keys of widenSearch(this.#database, wanted)) {
      const untried = keys.filter((key) => !tried.has(`${key}`));
      for (const key of untried) tried.add(`${key}`);
      for await (const { hit, next } of this.#confirm(untried, query, isSearched, limit - hits.length)) {
        if (hits.push(hit) === limit) return { hits, cursor: next };
      }
      if (keys.length === MAX_CANDIDATES) return { hits, cursor: await this.#cursorAfter(keys.at(-1) as Key) };
    }
    return { hits, cursor: null };
  }

  async #cursorAfter(key: Key): Promise<string | null> {
    const [row] = await this.#database.run((db) => db.select().from(conversations).where(eq(conversations.id, key[0])));
    return row ? cursorOf(row, key) : null;
  }

  /** The candidates that really match, in their order, each with the cursor that follows it. */
  async *#confirm(
    candidates: Key[],
    query: SearchQuery,
    isSearched: SQL | undefined,
    wanted: number,
  ): AsyncGenerator<{ hit: Hit; next: string }> {
    for (let start = 0, count = wanted; start < candidates.length; start += count, count = CANDIDATES_PER_READ) {
      const keys = candidates.slice(start, start + count);
      const values = { ids: keys.map(([id]) => id), ordinals: keys.map(([, ordinal]) => ordinal) };
      const rows = await this.#database.run(async (db) =>
        withSplitWords(db, await withoutRepeats(db, await selectCandidates(db).execute(values), isSearched)),
      );
      for (const [conversationId, ordinal] of keys) {
        const row = rows.find((one) => one.conversationId === conversationId && one.ordinal === ordinal);
        const excerpt = row && query.excerpt(searchableText(row));
        if (!excerpt) continue;
        const { messageId, title, role, kind } = row;
        const about = {
          agent: row.sourceAgent ?? row.agent,
          project: projectNameOf(row),
          createdAt: row.createdAt.toISOString(),
        };
        const hit = { conversationId, messageId, ...excerpt, title, role, kind, ...about };
        yield { hit, next: cursorOf(row, [conversationId, ordinal]) };
      }
    }
  }
}

function cursorOf(conversation: { updatedAt: Date; serial: number }, [conversationId, ordinal]: Key): string {
  return `${cursorAt(conversation)}.${conversationId}.${ordinal}`;
}

function admittedBy({ since, until, promptsOnly }: RouteInput<"search">): SQL {
  const filter = and(
    since ? gte(messages.createdAt, new Date(since)) : undefined,
    until ? lt(messages.createdAt, new Date(until)) : undefined,
    promptsOnly ? and(eq(messages.role, "user"), eq(messages.kind, "text")) : undefined,
  );
  if (!filter) return sql`true`;
  return sql`(select ${filter} from ${messages}
    where (${messages.conversationId}, ${messages.ordinal}) = (entry.conversation_id, entry.ordinal))`;
}

// The join is lateral, since the planner would rather read every conversation than look a few up.
const selectCandidates = prepared((db) => {
  const { conversationId, id: messageId, ordinal, promptIndex, role, kind, text, data, createdAt } = messages;
  const about = db.select().from(conversations).where(eq(conversations.id, conversationId)).limit(1).as("about");
  const { title, project, workspace, updatedAt, serial, agent, sourceAgent, familyId } = about;
  const keys = isAmong([conversationId, ordinal], [sql.placeholder("ids"), sql.placeholder("ordinals")]);
  return db
    .select({
      ...{ conversationId, messageId, ordinal, promptIndex, role, kind, text, data, createdAt },
      ...{ title, project, workspace, updatedAt, serial, agent, sourceAgent, familyId },
    })
    .from(messages)
    .innerJoinLateral(about, sql`true`)
    .where(and(keys, not(messages.deleted)));
});
