import {
  type Cancel,
  type ClientFrame,
  type Clock,
  FOLLOWED_BY,
  type Followed,
  MAX_SUBSCRIPTIONS_PER_SOCKET,
  RejoinError,
  type RouteName,
  toFollowed,
  type WatchedList,
} from "@rejoin/protocol";
import { type Peer, type Principal, sendInParts } from "../peer.ts";
import { HeldReply } from "./held-reply.ts";
import { Allowance, ListNews } from "./list-pace.ts";

const RETRY_MS = 5000;
/** Some wait for a host, so there is room for others beside those. */
const MAX_READS_AT_ONCE = 8;
/** A reader that takes nothing is sent no more, and later gets one difference for all that it has missed. */
const MAX_BUFFERED_BYTES = 1024 * 1024;

/** Answers a route as HTTP would for that caller. */
export type ReadRoute = (
  request: ClientFrame<"follow"> & { route: RouteName },
  principal: Principal,
) => Promise<object>;

export interface FollowContext {
  peer: Peer;
  principal: Principal;
  clock: Clock;
  read: ReadRoute;
  revisionOf(list: WatchedList): string;
  onError(id: string, error: unknown): void;
}

interface Follow {
  request: Parameters<ReadRoute>[0];
  list: WatchedList;
  held: HeldReply;
  news: ListNews;
  /** The list's, when the last read began. Null calls for another read. */
  revision: string | null;
  /** What the reader was last told. */
  outcome: "nothing" | "reply" | "error";
  cancelTimer?: Cancel;
}

/** The routes that one socket follows. Each is read again when its list may have changed, and the difference is sent. */
export class Follows {
  readonly #context: FollowContext;
  readonly #allowance: Allowance;
  readonly #follows = new Map<string, Follow>();
  /** It counts those that have been stopped too, until their reads end. */
  readonly #reading = new Set<Follow>();

  constructor(context: FollowContext) {
    this.#context = context;
    this.#allowance = new Allowance(context.clock);
  }

  add(request: ClientFrame<"follow">): void {
    const route = request.route as RouteName;
    const list = Object.hasOwn(FOLLOWED_BY, route) && FOLLOWED_BY[route];
    this.remove(request.id);
    if (!list) throw new RejoinError("invalid_query", "route: cannot be followed");
    if (this.#follows.size >= MAX_SUBSCRIPTIONS_PER_SOCKET)
      throw new RejoinError("too_large", `A socket follows at most ${MAX_SUBSCRIPTIONS_PER_SOCKET} routes.`);
    const [held, news] = [new HeldReply(request.held), new ListNews()];
    this.#follows.set(request.id, {
      request: { ...request, route },
      list,
      held,
      news,
      revision: null,
      outcome: "nothing",
    });
    this.refresh();
  }

  remove(id: string): void {
    this.#follows.get(id)?.cancelTimer?.();
    this.#follows.delete(id);
  }

  clear(): void {
    for (const id of this.#follows.keys()) this.remove(id);
  }

  /** For a reader that has woken. Some replies depend on what no list knows of, such as a folder that has gone. */
  readAll(): void {
    for (const follow of this.#follows.values()) follow.revision = null;
    this.refresh();
  }

  refresh(): void {
    const { peer, revisionOf } = this.#context;
    for (const follow of this.#follows.values()) {
      if (peer.bufferedBytes > MAX_BUFFERED_BYTES || this.#reading.size >= MAX_READS_AT_ONCE) return;
      if (!this.#reading.has(follow) && follow.revision !== revisionOf(follow.list)) void this.#read(follow);
    }
  }

  async #read(follow: Follow): Promise<void> {
    const { read, principal, revisionOf, onError } = this.#context;
    const { request, list } = follow;
    const isWanted = (): boolean => this.#follows.get(request.id) === follow;
    this.#reading.add(follow);
    follow.revision = revisionOf(list);
    follow.cancelTimer?.();
    try {
      const latest = toFollowed(request.route, await read(request, principal));
      if (isWanted()) this.#tell(follow, latest);
    } catch (error) {
      if (!isWanted()) return;
      if (follow.outcome !== "error") onError(request.id, error);
      follow.outcome = "error";
      if (RejoinError.from(error).retryable) this.#readAgainAfter(follow, RETRY_MS);
    } finally {
      this.#reading.delete(follow);
      // It goes to the back, so that a busy list cannot keep the others waiting.
      if (isWanted() && this.#follows.delete(request.id)) this.#follows.set(request.id, follow);
      this.refresh();
    }
  }

  #tell(follow: Follow, latest: Followed): void {
    const { request, held, news, outcome } = follow;
    const isList = request.route === "listConversations";
    const { waitMs } = this.#allowance;
    const heldRows = isList && outcome === "reply" && waitMs > 0 && held.rows;
    const rows = heldRows ? news.pressing(heldRows, latest.rows) : latest.rows;
    if (heldRows) this.#readAgainAfter(follow, waitMs);
    if (!rows) return;

    news.note(held.rows ?? [], rows);
    const patch = held.moveTo({ ...latest, rows });
    follow.outcome = "reply";
    if (outcome === "reply" && Object.keys(patch).length === 0) return;
    const frame = JSON.stringify({ type: "followed", id: request.id, ...patch });
    if (isList && outcome === "reply" && !heldRows) this.#allowance.spend(frame.length);
    sendInParts(this.#context.peer, frame);
  }

  #readAgainAfter(follow: Follow, ms: number): void {
    follow.cancelTimer = this.#context.clock.after(ms, () => {
      follow.revision = null;
      this.refresh();
    });
  }
}
