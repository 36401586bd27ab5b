import { type Clock, type FeedQuery, MAX_PAGE_ROWS, RejoinError, SNAPSHOT_HEADER } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import { join, toWindow, windowStart } from "../row-window.ts";
import { expiryOf, type Requester } from "../timing.ts";
import type { Continuation, View } from "./view.ts";

export function lifetimeOf(clock: Clock, expiresIn: number): Pick<Continuation, "renewAt" | "expiresAt"> {
  return { renewAt: clock.now() + (expiresIn * 1000) / 2, expiresAt: expiryOf(clock, expiresIn) };
}

/** A panel's reads. They go by cursor, under the snapshot grant, which limits them to what the panel may see. */
export class ViewReads {
  readonly #api: Api;
  readonly #clock: Clock;
  readonly #conversationId: string;
  readonly #request: Requester;

  constructor(api: Api, clock: Clock, conversationId: string, request: Requester) {
    this.#api = api;
    this.#clock = clock;
    this.#conversationId = conversationId;
    this.#request = request;
  }

  /** From the newest row back to the oldest of `loaded`. A view of stars is always read whole. */
  async whole(query: FeedQuery, start: Continuation, loaded: View | undefined): Promise<View> {
    const isStars = query.of === "stars";
    const held = loaded?.window.rows ?? [];
    const oldest = isStars ? 0 : (held[0]?.ordinal ?? Number.POSITIVE_INFINITY);
    let view = await this.page(query, { ...start, cursor: null }, isStars ? MAX_PAGE_ROWS : query.pageSize);
    while (view.window.hasOlder && windowStart(view.window) > oldest) {
      const from = windowStart(view.window);
      // Just enough to get back to where it was, so that the next `loadMore()` still has its page to load.
      const wanted = Math.max(
        held.filter(({ ordinal }) => ordinal < from).length,
        from - (held.at(-1)?.ordinal ?? 0) - 1,
      );
      const older = await this.page(
        query,
        view.continuation,
        isStars ? MAX_PAGE_ROWS : Math.min(MAX_PAGE_ROWS, wanted),
      );
      view = { ...older, window: join(older.window, view.window) };
    }
    return view;
  }

  async renewal({ cursor, snapshotGrant, revision }: Continuation): Promise<Continuation> {
    const { expiresIn, ...tokens } = await this.#request((patience) =>
      this.#api.call("renewContinuation", { cursor, snapshotGrant }, patience),
    );
    return { ...tokens, ...lifetimeOf(this.#clock, expiresIn), revision: revision + 1 };
  }

  /** Reads one page, and gives it with the continuation that follows it. With no cursor, the page ends at `before`. */
  async page(query: FeedQuery, continuation: Continuation, limit: number, before?: number): Promise<View> {
    // Checked for each page, since the device can sleep between two of one cycle.
    if (this.#clock.now() >= continuation.expiresAt) throw expired();
    const { of, roles } = query;
    const start = continuation.cursor ? { cursor: continuation.cursor } : { before };
    const input = { conversationId: this.#conversationId, limit, ...start };
    const headers = { [SNAPSHOT_HEADER]: continuation.snapshotGrant };
    const filter = { role: roles?.join(), starred: of === "stars" ? "true" : undefined };
    const { rows, ...page } = await this.#request(async (patience) => {
      if (of === "turns") {
        const { turns, ...rest } = await this.#api.call("readTurns", input, { ...patience, headers });
        return { ...rest, rows: turns as View["window"]["rows"] };
      }
      const { messages, ...rest } = await this.#api.call(
        "readMessages",
        { ...input, ...filter },
        { ...patience, headers },
      );
      return { ...rest, rows: messages };
    });
    const next = { ...continuation, cursor: page.cursor, revision: continuation.revision + 1 };
    return { query, window: toWindow([...rows], page), continuation: next };
  }
}

function expired(): RejoinError {
  return new RejoinError("invalid_query", "The panel's tokens expired as soon as they were issued.", {
    reason: "expired",
  });
}
