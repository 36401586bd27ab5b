import type { Commit, Store } from "@rejoin/store";
import { EncodedSlice } from "./encoded-slice.ts";

export interface Follower {
  /** The head as far as it knows; null if it does not yet. */
  readonly head: number | null;
  /** Something was committed, and these are its changes. */
  committed(slice: EncodedSlice): void;
  /** The head is known to have reached this position. */
  headReached(head: number): void;
  /** The database no longer has a position that it once had, as after a restore. */
  historyLost(): void;
  removed(): void;
}

/** Who follows which conversation, in this process. */
export class Topics {
  readonly #followers = new Map<string, Set<Follower>>();

  get size(): number {
    return this.#followers.size;
  }

  join(conversationId: string, follower: Follower): void {
    const followers = this.#followers.get(conversationId) ?? new Set();
    this.#followers.set(conversationId, followers.add(follower));
  }

  leave(conversationId: string, follower: Follower): void {
    const followers = this.#followers.get(conversationId);
    if (followers?.delete(follower) && followers.size === 0) this.#followers.delete(conversationId);
  }

  publish(commit: Commit): void {
    const followers = this.#followers.get(commit.conversationId);
    if (!followers) return;
    const slice = new EncodedSlice(commit);
    for (const follower of followers) {
      if (commit.removed) follower.removed();
      else follower.committed(slice);
    }
  }

  /** Finds the commits that were never published here: another process's, or one whose reply the database lost. */
  async checkHeads(store: Store): Promise<void> {
    // Only those who followed before the read: a later one may be following a conversation that is newer than it.
    const topics = [...this.#followers].map(([id, followers]) => ({
      id,
      known: new Map([...followers].map((one) => [one, one.head])),
    }));
    if (topics.length === 0) return;
    const heads = await store.readHeads(topics.map(({ id }) => id));
    for (const { id, known } of topics) {
      const head = heads.get(id);
      for (const [follower, knownHead] of known) {
        if (head === undefined) follower.removed();
        else if (head < (knownHead ?? 0)) follower.historyLost();
        else follower.headReached(head);
      }
    }
  }
}
