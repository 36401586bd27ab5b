import { type Clock, type Listeners, RejoinError } from "@rejoin/protocol";
import type { Waiting } from "./committer.ts";
import type { Mutation } from "./mutation.ts";

const MAX_BATCH_BYTES = 4 * 1024 * 1024;
/** Smaller, because a live write that comes meanwhile waits for it. */
const MAX_BULK_BATCH_BYTES = 768 * 1024;
const MAX_QUEUED_BYTES = 128 * 1024 * 1024;
/** What a mutation weighs beside its content, so that small ones are bounded too. */
const MUTATION_BYTES = 512;
/** With no write for this long, the writers are taken to be waiting for their answers, and gathering ends. */
const LULL_MS = 8;
/** So a batch of appends is followed by a longer wait only if they come at over 200 a second. */
const GATHER_MS_PER_APPEND = 5;

export const weightOf = ({ bytes = 0 }: Mutation<unknown>): number => MUTATION_BYTES + bytes;

export function tooManyWaiting(): RejoinError {
  return new RejoinError("rate_limited", "Too many writes are waiting for the database. Try again shortly.");
}

export interface Batch {
  size: number;
  ms: number;
}

/**
 * The one write path. A mutation commits at once when the store is idle; those that arrive meanwhile share the next
 * transaction, in the order in which they came. Bulk mutations have a queue of their own, and the two take turns.
 */
export class GroupCommit {
  readonly #commitBatch: (batch: Waiting[]) => Promise<void>;
  readonly #clock: Clock;
  readonly #maxGatherMs: number;
  readonly #batches: Listeners<Batch>;
  readonly #queue: Waiting[] = [];
  readonly #bulkQueue: Waiting[] = [];
  #queuedBytes = 0;
  #draining: Promise<void> | null = null;

  constructor(
    commitBatch: (batch: Waiting[]) => Promise<void>,
    clock: Clock,
    maxGatherMs: number,
    batches: Listeners<Batch>,
  ) {
    this.#batches = batches;
    this.#commitBatch = commitBatch;
    this.#clock = clock;
    this.#maxGatherMs = maxGatherMs;
  }

  get queuedBytes(): number {
    return this.#queuedBytes;
  }

  submit<Result>(mutation: Mutation<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const bytes = weightOf(mutation);
      if (this.#queuedBytes + bytes > MAX_QUEUED_BYTES) throw tooManyWaiting();
      this.#queuedBytes += bytes;
      (mutation.bulk ? this.#bulkQueue : this.#queue).push({ mutation, bytes, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    // Lets the rest of a frame's writes join its first, which would otherwise have a commit to itself.
    await Promise.resolve();
    while (this.#queue.length > 0 || this.#bulkQueue.length > 0) {
      const began = this.#clock.now();
      const batch = this.#takeBatch(this.#queue, MAX_BATCH_BYTES);
      const tookAll = this.#queue.length === 0;
      if (batch.length > 0) await this.#commit(batch);
      if (this.#bulkQueue.length > 0) await this.#commit(this.#takeBatch(this.#bulkQueue, MAX_BULK_BATCH_BYTES));
      else if (tookAll) await this.#gather(batch, began);
    }
    this.#draining = null;
  }

  async #commit(batch: Waiting[]): Promise<void> {
    const began = this.#clock.now();
    await this.#commitBatch(batch);
    this.#batches.emit({ size: batch.length, ms: this.#clock.now() - began });
  }

  /** Under a stream of tokens, waits for more: a conversation's appends in one batch cost one row and one frame. */
  async #gather(last: Waiting[], began: number): Promise<void> {
    const appends = last.reduce((count, { mutation }) => count + Number(mutation.messagesOnly === true), 0);
    if (appends < 2) return;
    const commitMs = Math.max(0, this.#clock.now() - began);
    // A write can wait out the rest of one commit, this gathering, and all of the next commit.
    const patienceMs = Math.min(this.#maxGatherMs - commitMs, (appends + this.#queue.length) * GATHER_MS_PER_APPEND);
    // Counted down, and not read from the clock, which can be set back.
    let leftMs = patienceMs - commitMs;
    for (let seen = -1; leftMs > 0 && this.#queue.length > seen; ) {
      seen = this.#queue.length;
      const from = this.#clock.now();
      const stepMs = Math.min(leftMs, LULL_MS);
      await new Promise<void>((resolve) => this.#clock.after(stepMs, resolve));
      leftMs -= Math.max(stepMs, this.#clock.now() - from);
    }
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
}
