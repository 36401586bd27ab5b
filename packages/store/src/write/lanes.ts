import { type Clock, ignoreNotFound, type Listeners } from "@rejoin/protocol";
import type { Committer } from "./committer.ts";
import { type Batch, GroupCommit } from "./group-commit.ts";
import type { Mutation } from "./mutation.ts";

/** The database takes long enough over this much for the writes behind it to be felt. */
const LARGE_BYTES = 512 * 1024;

/** A user's large write, which is committed apart from the rest. */
export const isLarge = ({ userId, bytes = 0 }: Mutation<unknown>): boolean => userId !== null && bytes >= LARGE_BYTES;

/** A conversation whose writes are in the slow lane. */
interface Diversion {
  /** Its writes in the main lane have been committed. */
  cleared: Promise<unknown>;
  pending: number;
}

/**
 * Commits large writes on a connection of their own, so that other conversations' tokens do not wait behind them. A
 * conversation is in one lane at a time, which keeps its writes in order.
 */
export class Lanes {
  readonly #main: GroupCommit;
  readonly #slow: GroupCommit;
  readonly #diversions = new Map<string, Diversion>();

  constructor(committer: Committer, clock: Clock, maxGatherMs: number, batches: Listeners<Batch>) {
    this.#main = new GroupCommit((batch) => committer.commit(batch, "commits"), clock, maxGatherMs, batches);
    this.#slow = new GroupCommit((batch) => committer.commit(batch, "large-commits"), clock, 0, batches);
  }

  get queuedBytes(): number {
    return this.#main.queuedBytes + this.#slow.queuedBytes;
  }

  submit<Result>(mutation: Mutation<Result>): Promise<Result> {
    const { conversationId } = mutation;
    const diversion = this.#diversions.get(conversationId) ?? (isLarge(mutation) && this.#divert(conversationId));
    if (!diversion) return this.#main.submit(mutation);
    diversion.pending++;
    return diversion.cleared
      .then(() => this.#slow.submit(mutation))
      .finally(() => --diversion.pending === 0 && this.#diversions.delete(conversationId));
  }

  async idle(): Promise<void> {
    await Promise.allSettled(Array.from(this.#diversions.values(), ({ cleared }) => cleared));
    await Promise.all([this.#main.idle(), this.#slow.idle()]);
  }

  #divert(conversationId: string): Diversion {
    // It changes nothing, and is answered only after those that came before it.
    const marker = this.#main.submit({ conversationId, userId: null, needs: {}, apply() {} });
    const cleared = marker.catch(ignoreNotFound);
    const diversion = { cleared, pending: 0 };
    this.#diversions.set(conversationId, diversion);
    return diversion;
  }
}
