import { type Clock, Listeners, pause } from "@rejoin/protocol";
import { and, eq, gt, lte, or, sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import type { Database, Db } from "../database/database.ts";
import { readersOf } from "../read/conversations.ts";
import { conversations, messages, searchEntries, searchPositions } from "../schema.ts";
import type { Commit } from "../write/difference.ts";
import { conversationTermOf, searchableText, termsOf } from "./terms.ts";

/** A step is short, since on the embedded database a live chat waits for it. */
const STEP_BYTES = 96 * 1024;
const STEP_MESSAGES = 200;
/** Lets a few changes gather, so that a busy conversation does not cost a step for each. */
const GATHER_MS = 100;
/** A commit with this many messages is an import, which the index makes way for. */
const BULK_MESSAGES = 50;
const MAKE_WAY_MS = 500;
const RETRY_MS = 5000;

interface Backlog {
  /** About how many wait. */
  messages: number;
  readers: string[];
}

/** Follows each conversation's changes into the search index, in the background. */
export class SearchIndex {
  /** The backlog has shrunk. */
  readonly progressed = new Listeners();
  readonly #database: Database;
  readonly #commits: Listeners<Commit>;
  readonly #clock: Clock;
  readonly #onError: (error: unknown) => void;
  /** By conversation. An entry is replaced by each commit, which is how a step knows that it has missed none. */
  readonly #backlogs = new Map<string, Backlog>();
  readonly #stopped = new AbortController();
  #working: Promise<void> | null = null;
  #sawBulk = false;

  constructor(database: Database, commits: Listeners<Commit>, clock: Clock, onError: (error: unknown) => void) {
    this.#database = database;
    this.#commits = commits;
    this.#clock = clock;
    this.#onError = onError;
  }

  async start(): Promise<void> {
    this.#stopped.signal.addEventListener(
      "abort",
      this.#commits.add((commit) => this.#note(commit)),
    );
    for (const { id, waiting, ...row } of await this.#database.run(listUnfinished)) {
      this.#backlogs.set(id, { messages: waiting, readers: row.deleted ? [] : readersOf(row) });
    }
    this.#wake();
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    await this.#working;
  }

  /** About how many of the messages that a user can see cannot be found yet. Zero only if all can. */
  unindexed(userId: string): number {
    let count = 0;
    for (const backlog of this.#backlogs.values())
      if (backlog.readers.includes(userId)) count += Math.max(1, backlog.messages);
    return count;
  }

  #note({ conversationId, entries, readers }: Commit): void {
    const changed = entries.filter(
      ({ change }) => change.type === "message.put" || change.type === "message.delete",
    ).length;
    const waiting = this.#backlogs.get(conversationId)?.messages;
    if (changed === 0 && readers.length > 0 && waiting === undefined) return;
    this.#backlogs.set(conversationId, { messages: (waiting ?? 0) + changed, readers });
    this.#sawBulk ||= changed >= BULK_MESSAGES;
    this.#wake();
  }

  #wake(): void {
    if (this.#backlogs.size > 0) this.#working ??= this.#work();
  }

  async #work(): Promise<void> {
    const { signal } = this.#stopped;
    await pause(this.#clock, GATHER_MS, signal);
    // A step for each in turn: a map is iterated in the order of insertion, additions included.
    for (const id of this.#backlogs.keys()) {
      while (this.#sawBulk && !signal.aborted) {
        this.#sawBulk = false;
        await pause(this.#clock, MAKE_WAY_MS, signal);
      }
      if (signal.aborted) break;
      const before = this.#backlogs.get(id) as Backlog;
      const step = await this.#step(id).catch(async (error) => {
        this.#onError(error);
        await pause(this.#clock, RETRY_MS, signal);
        return { indexed: 0, finished: false };
      });
      const after = this.#backlogs.get(id) as Backlog;
      this.#backlogs.delete(id);
      if (!step.finished || after !== before)
        this.#backlogs.set(id, { ...after, messages: after.messages - step.indexed });
      this.progressed.emit();
    }
    this.#working = null;
  }

  async #step(conversationId: string): Promise<{ indexed: number; finished: boolean }> {
    const next = await this.#database.snapshot((db) => readNext(db, conversationId));
    if (!next) {
      await this.#database.transaction((db) => forget(db, conversationId));
      return { indexed: 0, finished: true };
    }
    const { from, to, head, serial, rows } = next;
    const ordinals = arrayOf(
      messages.ordinal,
      rows.map(({ ordinal }) => ordinal),
    );
    const terms = arrayOf(
      messages.id,
      rows.map((row) => `${conversationTermOf(serial)} ${termsOf(searchableText(row))}`.trimEnd()),
    );
    const moved = await this.#database.transaction(async (db) => {
      // A step that a crash loses is simply taken again.
      await db.execute(sql`set local synchronous_commit = off`);
      // Another process may have taken the same step, and must not then be overwritten with older words.
      const won = await db
        .insert(searchPositions)
        .values({ conversationId, seq: to })
        .onConflictDoUpdate({
          target: searchPositions.conversationId,
          set: { seq: to },
          setWhere: eq(searchPositions.seq, from),
        })
        .returning();
      if (won.length === 0) return false;
      await db.execute(sql`
        insert into ${searchEntries} (conversation_id, ordinal, terms)
        select ${conversationId}, ordinal, array_to_tsvector(string_to_array(terms, ' '))
        from unnest(${ordinals}, ${terms}) as entry (ordinal, terms)
        on conflict (conversation_id, ordinal) do update set terms = excluded.terms`);
      return true;
    });
    return { indexed: moved ? rows.length : 0, finished: moved && to === head };
  }
}

const position = sql`coalesce(${searchPositions.seq}, 0)`.mapWith(Number);
const ofItsConversation = eq(searchPositions.conversationId, conversations.id);

function listUnfinished(
  db: Db,
): Promise<
  (Pick<typeof conversations.$inferSelect, "id" | "ownerId" | "members" | "deleted"> & { waiting: number })[]
> {
  const { id, ownerId, members, deleted, head, messageCount } = conversations;
  return db
    .select({
      id,
      ownerId,
      members,
      deleted,
      waiting: sql`least(${messageCount}, ${head} - ${position})`.mapWith(Number),
    })
    .from(conversations)
    .leftJoin(searchPositions, ofItsConversation)
    .where(or(sql`not ${deleted} and ${head} > ${position}`, sql`${deleted} and ${searchPositions.seq} is not null`))
    .orderBy(sql`${conversations.updatedAt} desc`);
}

interface Next {
  from: number;
  to: number;
  head: number;
  serial: number;
  rows: Pick<typeof messages.$inferSelect, "ordinal" | "text" | "data">[];
}

/** Null if the conversation is deleted. A streaming message is read as its last put left it. */
async function readNext(db: Db, conversationId: string): Promise<Next | null> {
  const [conversation] = await db
    .select({
      from: position,
      head: conversations.head,
      deleted: conversations.deleted,
      serial: conversations.serial,
    })
    .from(conversations)
    .leftJoin(searchPositions, ofItsConversation)
    .where(eq(conversations.id, conversationId));
  if (!conversation || conversation.deleted) return null;
  const { from, head, serial } = conversation;

  const waiting = and(eq(messages.conversationId, conversationId), gt(messages.seq, from));
  const sizes = await db
    .select({ seq: messages.seq, bytes: messages.bytes })
    .from(messages)
    .where(waiting)
    .orderBy(messages.seq)
    .limit(STEP_MESSAGES);
  let bytes = 0;
  const last = sizes.find((size, index) => {
    bytes += size.bytes;
    return bytes >= STEP_BYTES || index === STEP_MESSAGES - 1;
  });
  const to = last?.seq ?? head;
  const data = sql`case when ${messages.kind} <> 'image' then ${messages.data} end`.mapWith(messages.data);
  const rows = await db
    .select({ ordinal: messages.ordinal, text: messages.text, data })
    .from(messages)
    .where(and(waiting, lte(messages.seq, to)));
  return { from, to, head, serial, rows };
}

async function forget(db: Db, conversationId: string): Promise<void> {
  for (const table of [searchPositions, searchEntries])
    await db.delete(table).where(eq(table.conversationId, conversationId));
}
