import type { Commit, EpochStarts, FeedRead, FeedSlice, Store } from "@rejoin/store";
import { EncodedSlice } from "./encoded-slice.ts";
import type { Reader } from "./grants.ts";

export interface Follower {
  readonly reader: Reader;
  /** The head as far as it knows; null if it does not yet. */
  readonly head: number | null;
  /** It has been sent everything up to that head. */
  readonly isLive: boolean;
  /** Something was committed, and these are its changes. */
  committed(slice: EncodedSlice): void;
  /** The head is known to have reached this position. */
  headReached(head: number, epochs: EpochStarts): void;
  /** The database no longer has a position that it once had, as after a restore. */
  historyLost(): void;
  removed(): void;
}

export type SharedRead = Pick<FeedRead, "head" | "readers"> & { slice: EncodedSlice };

/** A conversation's followers, each with the head that it knew before a read began. */
type KnownHeads = Map<Follower, number>;

/** Who follows which conversation, in this process. */
export class Topics {
  readonly #store: Store;
  readonly #followers = new Map<string, Set<Follower>>();
  readonly #feedReads = new Map<string, Promise<SharedRead>>();

  constructor(store: Store) {
    this.#store = store;
  }

  get size(): number {
    return this.#followers.size;
  }

  get followers(): Follower[] {
    return [...this.#followers.values()].flatMap((followers) => [...followers]);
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
    if (followers) deliver(commit, followers);
  }

  /** Those who are at one position share a read, but only if they know one head: else it may be older than theirs. */
  readFeed(conversationId: string, from: number, knownHead: number): Promise<SharedRead> {
    const key = `${conversationId} ${from} ${knownHead}`;
    const read =
      this.#feedReads.get(key) ??
      this.#store
        .readFeed({ conversationId, userId: null }, from)
        .then((feed) => ({ head: feed.head, readers: feed.readers, slice: new EncodedSlice(feed) }))
        .finally(() => this.#feedReads.delete(key));
    this.#feedReads.set(key, read);
    return read;
  }

  /** Ends the panels' subscriptions whose generation is not their plugin's current one. */
  retirePanels(isCurrent: (plugin: NonNullable<Reader["plugin"]>) => boolean, among = this.followers): void {
    for (const follower of among) {
      if (follower.reader.plugin && !isCurrent(follower.reader.plugin)) follower.removed();
    }
  }

  /** Finds the commits that were never published here: another process's, or one whose reply the database lost. */
  async check(conversationIds: Iterable<string> = this.#followers.keys(), mayBeAppends = false): Promise<void> {
    // Only those who followed before the read: a later one may be following a conversation that is newer than it.
    const topics = new Map<string, KnownHeads>();
    for (const id of conversationIds) {
      const followers = this.#followers.get(id);
      if (followers) topics.set(id, new Map(Array.from(followers, (follower) => [follower, follower.head ?? 0])));
    }
    if (mayBeAppends) await this.#relayAppends(topics);
    if (topics.size === 0) return;
    const heads = await this.#store.readHeads([...topics.keys()]);
    for (const [id, known] of topics) {
      const { head = 0, epochs = [], readers = [] } = heads.get(id) ?? {};
      for (const [follower, knownHead] of known) {
        if (!readers.includes(follower.reader.userId)) follower.removed();
        else if (head < knownHead) follower.historyLost();
        else follower.headReached(head, epochs);
      }
    }
  }

  /** Publishes another process's appends, and takes their conversations off the list. */
  async #relayAppends(topics: Map<string, KnownHeads>): Promise<void> {
    const positions = new Map<string, number>();
    for (const [id, known] of topics) {
      const [, head] = [...known].find(([follower]) => follower.isLive) ?? [];
      if (head !== undefined) positions.set(id, head);
    }
    if (positions.size === 0) return;
    for (const appends of await this.#store.readAppends(positions)) {
      deliver(appends, topics.get(appends.conversationId)?.keys() ?? []);
      topics.delete(appends.conversationId);
    }
  }
}

function deliver(commit: FeedSlice & Pick<Commit, "readers">, followers: Iterable<Follower>): void {
  const slice = new EncodedSlice(commit);
  for (const follower of followers) {
    if (commit.readers.includes(follower.reader.userId)) follower.committed(slice);
    else follower.removed();
  }
}
