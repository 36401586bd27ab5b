import { type Clock, conversationNotFound, RejoinError } from "@rejoin/protocol";
import { type Database, refusedTheData } from "../database/database.ts";
import { assertAllowed } from "../read/conversations.ts";
import type { Draft } from "./draft.ts";
import { loadDrafts } from "./load-drafts.ts";
import type { Mutation } from "./mutation.ts";
import { type Commit, saveDrafts } from "./save-drafts.ts";

const MAX_BATCH_BYTES = 4 * 1024 * 1024;
/** Smaller, because a live write that comes meanwhile waits for it. */
const MAX_BULK_BATCH_BYTES = 768 * 1024;
const MAX_QUEUED_BYTES = 128 * 1024 * 1024;
/** What a mutation weighs beside its content, so that small ones are bounded too. */
const MUTATION_BYTES = 1024;

interface Waiting {
  mutation: Mutation<unknown>;
  bytes: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * The one write path. A mutation commits at once when the store is idle; those that arrive meanwhile share the next
 * transaction, in the order in which they came. Bulk mutations have a queue of their own, and the two take turns.
 */
export class GroupCommit {
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #onCommit: (commit: Commit) => void;
  readonly #queue: Waiting[] = [];
  readonly #bulkQueue: Waiting[] = [];
  #queuedBytes = 0;
  #draining: Promise<void> | null = null;

  constructor(database: Database, clock: Clock, onCommit: (commit: Commit) => void) {
    this.#database = database;
    this.#clock = clock;
    this.#onCommit = onCommit;
  }

  submit<Result>(mutation: Mutation<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const bytes = MUTATION_BYTES + (mutation.bytes ?? 0);
      if (this.#queuedBytes + bytes > MAX_QUEUED_BYTES) {
        throw new RejoinError("rate_limited", "Too many writes are waiting for the database. Try again shortly.");
      }
      this.#queuedBytes += bytes;
      (mutation.bulk ? this.#bulkQueue : this.#queue).push({ mutation, bytes, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0 || this.#bulkQueue.length > 0) {
      if (this.#queue.length > 0) await this.#commit(this.#takeBatch(this.#queue, MAX_BATCH_BYTES));
      if (this.#bulkQueue.length > 0) await this.#commit(this.#takeBatch(this.#bulkQueue, MAX_BULK_BATCH_BYTES));
    }
    this.#draining = null;
  }

  #takeBatch(queue: Waiting[], maxBytes: number): Waiting[] {
    let count = 0;
    let bytes = 0;
    for (const waiting of queue) {
      if (bytes >= maxBytes) break;
      count++;
      bytes += waiting.bytes;
    }
    this.#queuedBytes -= bytes;
    return queue.splice(0, count);
  }

  async #commit(batch: Waiting[]): Promise<void> {
    let done: { replies: (() => void)[]; commits: Commit[] };
    try {
      done = await this.#database.transaction(async (db) => {
        const mutations = batch.map(({ mutation }) => mutation);
        const drafts = await loadDrafts(db, mutations, new Date(this.#clock.now()));
        const replies = batch.map((waiting) => decide(waiting, drafts.get(waiting.mutation.conversationId)));
        return { replies, commits: await saveDrafts(db, [...drafts.values()]) };
      });
    } catch (error) {
      // The database does not say which write it refused, so each gets a transaction of its own.
      if (batch.length > 1 && refusedTheData(error)) for (const waiting of batch) await this.#commit([waiting]);
      else for (const waiting of batch) waiting.reject(error);
      return;
    }
    for (const commit of done.commits) this.#onCommit(commit);
    for (const reply of done.replies) reply();
  }
}

/** Even a refusal waits for the commit, since it may rest on an earlier write of the same batch. */
function decide({ mutation, resolve, reject }: Waiting, draft: Draft | undefined): () => void {
  try {
    if (!draft) throw conversationNotFound();
    assertAllowed(draft.conversation, mutation, mutation.level ?? "write");
    const result = draft.attempt(() => mutation.apply(draft));
    return () => resolve(result);
  } catch (error) {
    return () => reject(error);
  }
}
