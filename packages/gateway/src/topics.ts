import type { Commit, Store } from "@rejoin/store";
import { EncodedSlice } from "./encoded-slice.ts";
import type { Reader } from "./grants.ts";

export interface Follower {
  readonly reader: Reader;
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

  join(follower: Follower): void {
    const { conversationId } = follower.reader;
    const followers = this.#followers.get(conversationId) ?? new Set();
    this.#followers.set(conversationId, followers.add(follower));
  }

  leave(follower: Follower): void {
    const { conversationId } = follower.reader;
    const followers = this.#followers.get(conversationId);
    if (followers?.delete(follower) && followers.size === 0) this.#followers.delete(conversationId);
  }

  publish(commit: Commit): void {
    const followers = this.#followers.get(commit.conversationId);
    if (!followers) return;
    const slice = new EncodedSlice(commit);
    for (const follower of followers) {
      if (commit.readers.includes(follower.reader.userId)) follower.committed(slice);
      else follower.removed();
    }
  }

  /** Ends the plugin's subscriptions, but for those of the generation given. */
  retirePlugin(pluginId: string, currentGeneration: number | null): void {
    for (const follower of [...this.#followers.values()].flatMap((followers) => [...followers])) {
      const { plugin } = follower.reader;
      if (plugin?.id === pluginId && plugin.generation !== currentGeneration) follower.removed();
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
      const { head = 0, readers = [] } = heads.get(id) ?? {};
      for (const [follower, knownHead] of known) {
        if (!readers.includes(follower.reader.userId)) follower.removed();
        else if (head < (knownHead ?? 0)) follower.historyLost();
        else follower.headReached(head);
      }
    }
  }
}
