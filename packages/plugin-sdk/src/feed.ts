import type { FeedQuery, FeedStatus } from "@rejoin/protocol";
import { call, listen, send } from "./host.ts";

interface Row {
  id: string;
  ordinal: number;
}

export interface FeedState<Item> extends FeedStatus {
  /** Oldest first. */
  items: readonly Item[];
}

const UNREAD: FeedState<never> = {
  items: [],
  loading: true,
  hydrated: false,
  hasMore: false,
  error: null,
  removed: false,
};

const feeds = new Map<string, Feed<Row>>();
let announced: string[] = [];

/** A live list of rows. It is read, and kept current, for as long as it has a subscriber. */
export class Feed<Item extends Row> {
  readonly #key: string;
  readonly #listeners = new Set<(state: FeedState<Item>) => void>();
  #state: FeedState<Item> = UNREAD;

  /** The same query always gives the same feed. */
  static for<Item extends Row>({ of, roles, pageSize }: Partial<FeedQuery>): Feed<Item> {
    const key = JSON.stringify({ of, roles: roles?.toSorted(), pageSize });
    if (!feeds.has(key)) feeds.set(key, new Feed(key));
    return feeds.get(key) as unknown as Feed<Item>;
  }

  static {
    listen((message) => {
      const feed = message.type === "feed" && feeds.get(message.feed);
      if (feed && announced.includes(feed.#key)) feed.#update(message.status, message.put, message.dropped);
    });
  }

  /** Runs after the current task's changes, so that all the feeds of one render start together. */
  static #announce(): void {
    const wanted = [...feeds.values()].filter((feed) => feed.#listeners.size > 0).map((feed) => feed.#key);
    if (wanted.join() === announced.join()) return;
    for (const [key, feed] of feeds) {
      // If it is wanted again, the host will send it whole.
      if (!wanted.includes(key)) feed.#state = UNREAD;
    }
    announced = wanted;
    void send({ type: "watch", feeds: wanted.map((key) => [key, JSON.parse(key)]) });
  }

  private constructor(key: string) {
    this.#key = key;
  }

  get state(): FeedState<Item> {
    return this.#state;
  }

  /** Calls back soon with the state as it is, and then on every change, until the returned function is called. */
  readonly subscribe = (listener: (state: FeedState<Item>) => void): (() => void) => {
    this.#listeners.add(listener);
    queueMicrotask(() => this.#listeners.has(listener) && listener(this.#state));
    queueMicrotask(Feed.#announce);
    return () => {
      this.#listeners.delete(listener);
      queueMicrotask(Feed.#announce);
    };
  };

  /** Loads the next older page, and gives the number of rows that are new. A failure shows in `error`. */
  readonly loadMore = (): Promise<number> => {
    // The host has to hear of the feed first.
    Feed.#announce();
    return call({ method: "loadMore", feed: this.#key });
  };

  /** Starts again after an `error`, keeping the rows until new ones have been read. */
  readonly retry = (): Promise<void> => call({ method: "retry" });

  #update(status: FeedStatus, put: Row[], dropped: string[]): void {
    let { items } = this.#state;
    if (put.length || dropped.length) {
      const outdated = new Set([...dropped, ...put.map(({ id }) => id)]);
      items = [...items.filter(({ id }) => !outdated.has(id)), ...(put as Item[])].sort(
        (a, b) => a.ordinal - b.ordinal,
      );
    }
    this.#state = { ...status, items };
    for (const listener of [...this.#listeners]) listener(this.#state);
  }
}
