import { type Clock, Listeners, pause, RejoinError } from "@rejoin/protocol";
import { eq, or, sql } from "drizzle-orm";
import type { Database, Db } from "../database/database.ts";
import { readersOf } from "../read/conversations.ts";
import { conversations, searchPositions } from "../schema.ts";
import type { Commit } from "../write/difference.ts";
import {
  type Entry,
  forget,
  planStep,
  readBack,
  readRows,
  rewindIfOutdated,
  STEP_MESSAGES,
  saveStep,
  toEntries,
} from "./index-step.ts";

/** Lets a few changes gather, so that a busy conversation does not cost a step for each. */
const GATHER_MS = 100;
/** Longer, while changes keep coming. */
const BUSY_GATHER_MS = 1000;
/** A commit with this many messages is an import, which the index makes way for. */
const BULK_MESSAGES = 50;
const MAKE_WAY_MS = 500;
const RETRY_MS = 5000;
/** Each reading back costs one wait for the disk. */
const READ_BACK_ENTRIES = 1000;

interface Backlog {
  /** About how many wait. */
  messages: number;
  readers: string[];
  /** It was waiting when this process started, as all are during a rebuild, and has not changed since. */
  isOld?: boolean;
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
  /** Those that were in a step which no retry can mend. Each is tried alone, to find the one at fault. */
  readonly #suspects = new Set<string>();
  /** The entries that have not been read back yet. */
  readonly #unread: Pick<Entry, "id" | "ordinal">[] = [];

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
    await this.#database.run(rewindIfOutdated, "vital");
    for (const { id, waiting, ...row } of await this.#database.run(listUnfinished)) {
      this.#backlogs.set(id, { messages: waiting, readers: row.deleted ? [] : readersOf(row), isOld: true });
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

  /** For messages that no commit has announced, as a fork's first are. */
  expect(conversationId: string, messages: number, readers: string[]): void {
    this.#backlogs.set(conversationId, { messages, readers, isOld: true });
    this.#sawBulk = true;
    this.#wake();
  }

  #note({ conversationId, entries, readers, isDeleted }: Commit): void {
    let changed = 0;
    for (const { change } of entries) if (change.type === "message.put" || change.type === "message.delete") changed++;
    const waiting = this.#backlogs.get(conversationId)?.messages;
    if (changed === 0 && !isDeleted && waiting === undefined) return;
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
    while (this.#backlogs.size > 0) {
      while (this.#sawBulk && !signal.aborted) {
        this.#sawBulk = false;
        await pause(this.#clock, MAKE_WAY_MS, signal);
      }
      if (signal.aborted) break;
      const taken = this.#take();
      const restMs = await this.#step(taken).catch((error) => this.#recover(error, [...taken.keys()]));
      this.progressed.emit();
      if (restMs > 0 && this.#backlogs.size > 0) await pause(this.#clock, restMs, signal);
    }
    this.#working = null;
  }

  /** The conversations that have waited longest, though what is being written now does not wait for a rebuild. */
  #take(): Map<string, Backlog> {
    const taken = new Map<string, Backlog>();
    let waiting = 0;
    const queue = [...this.#backlogs].sort(([, a], [, b]) => Number(a.isOld ?? false) - Number(b.isOld ?? false));
    for (const [id, backlog] of queue) {
      taken.set(id, backlog);
      waiting += Math.max(1, backlog.messages);
      if (this.#suspects.delete(id) || waiting >= STEP_MESSAGES) break;
    }
    return taken;
  }

  /** Says how long to rest. A conversation that cannot be indexed is left until it next changes, and holds up no other. */
  #recover(error: unknown, ids: string[]): number {
    if (RejoinError.from(error).retryable) {
      this.#onError(error);
      return RETRY_MS;
    }
    for (const id of ids) ids.length > 1 ? this.#suspects.add(id) : this.#backlogs.delete(id);
    return 0;
  }

  /** Says how long to rest. */
  async #step(taken: Map<string, Backlog>): Promise<number> {
    const database = this.#database;
    const planned = await database.run((db) => planStep(db, [...taken.keys()]));
    for (const { id } of planned.filter(({ deleted }) => deleted)) await database.transaction((db) => forget(db, id));
    const stretches = planned.filter(({ deleted }) => !deleted);
    const entries = await toEntries(stretches, await database.run((db) => readRows(db, stretches)));
    const readsBack = this.#unread.push(...entries.map(({ id, ordinal }) => ({ id, ordinal }))) >= READ_BACK_ENTRIES;
    const moved = await database.run((db) => saveStep(db, stretches, entries, readsBack));
    if (readsBack) await database.run((db) => readBack(db, this.#unread.splice(0)));

    // A restore of the database can take a conversation away whole.
    if (planned.length === 0) for (const id of taken.keys()) this.#backlogs.delete(id);
    for (const { id, deleted, isLast, messages } of planned) {
      const after = this.#backlogs.get(id) as Backlog;
      const isFinished = after === taken.get(id) && (deleted || (isLast && moved.has(id)));
      this.#backlogs.delete(id);
      if (!isFinished) this.#backlogs.set(id, { ...after, messages: after.messages - (moved.has(id) ? messages : 0) });
    }
    const waiting = [...taken.values()].reduce((sum, { messages }) => sum + Math.max(1, messages), 0);
    const tookAll = waiting < STEP_MESSAGES && this.#suspects.size === 0;
    const hadRoom = tookAll && planned.length === taken.size && planned.every(({ isLast }) => isLast);
    return hadRoom ? BUSY_GATHER_MS : 0;
  }
}

const position = sql`coalesce(${searchPositions.seq}, 0)`.mapWith(Number);
const ofItsConversation = eq(searchPositions.conversationId, conversations.id);

function listUnfinished(db: Db): Promise<
  (Pick<typeof conversations.$inferSelect, "id" | "ownerId" | "members" | "trashedAt" | "deleted"> & {
    waiting: number;
  })[]
> {
  const { id, ownerId, members, trashedAt, deleted, head, messageCount } = conversations;
  return db
    .select({
      id,
      ownerId,
      members,
      trashedAt,
      deleted,
      waiting: sql`least(${messageCount}, ${head} - ${position})`.mapWith(Number),
    })
    .from(conversations)
    .leftJoin(searchPositions, ofItsConversation)
    .where(or(sql`not ${deleted} and ${head} > ${position}`, sql`${deleted} and ${searchPositions.seq} is not null`))
    .orderBy(sql`${conversations.updatedAt} desc`);
}
