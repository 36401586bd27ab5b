import {
  type Cancel,
  type Change,
  type FeedQuery,
  type FeedStatus,
  Listeners,
  type Plugin,
  RejoinError,
  type Role,
  type ServerFrame,
} from "@rejoin/protocol";
import { Barrier, type Merge, type NextTry } from "../barrier.ts";
import type { RejoinClient } from "../client.ts";
import { currentAt, furthestRead, ignoredBy, join, windowStart } from "../row-window.ts";
import type { SubscribeRequest } from "../subscription.ts";
import { backoffMs, MAX_RETRIES, type Requester } from "../timing.ts";
import { copyOfViews, maxOrdinalOf, type PanelCopy, type Purpose, readPanelCopy } from "./panel-copy.ts";
import { Stars } from "./stars.ts";
import { applyToView, type Continuation, rolesOf, type View, type Views } from "./view.ts";
import { lifetimeOf, ViewReads } from "./view-reads.ts";

const NO_ROWS: View["window"]["rows"] = [];
type Extension = (view: View, reads: ViewReads) => Promise<Merge<View>>;

//  sound ──tokens expire──▶ rebinding ──▶ sound
//    └────────▶ failing ◀───────┘          failing ──▶ sound or rebinding
//
// `failure` is kept through each new try, so that the page's notice does not flicker.
type Health =
  | { name: "sound"; failure?: undefined }
  /** The cycle under way replaces expired tokens. If those expire too, that is a failure, so no clock can cause a loop. */
  | { name: "rebinding"; failure: RejoinError | undefined }
  | { name: "failing"; failure: RejoinError };

/** Why a panel's rows may not be current. */
export type Trouble = { kind: "offline" | "removed" } | { kind: "failing"; error: RejoinError };

/**
 * All that one mounted panel reads: its binding, its subscription and its views. It shares the page's socket, and
 * nothing else, with the chat and with other panels.
 */
export class PanelScope {
  readonly changed = new Listeners();
  readonly #client: RejoinClient;
  readonly #plugin: Pick<Plugin, "id" | "generation">;
  readonly #conversationId: string;
  readonly #barrier: Barrier<Views>;
  readonly #stops: Cancel[];
  readonly #loading = new Map<string, Promise<number>>();
  readonly #renewed = new WeakSet<Continuation>();
  readonly #stars = new Stars(() => this.#readStars());
  #queries: ReadonlyMap<string, FeedQuery> = new Map();
  #views: Views = new Map();
  /** From an earlier visit. The panel sees none of it until a subscription has confirmed it. */
  #copied: Views | undefined;
  #subscribedRoles: Role[] = [];
  #health: Health = { name: "sound" };
  /** How many times the views have been given new tokens, by a hydration or a mend. */
  #generations = 0;
  #pageFailures = 0;

  constructor(client: RejoinClient, plugin: Pick<Plugin, "id" | "generation">, conversationId: string) {
    this.#client = client;
    this.#plugin = plugin;
    this.#conversationId = conversationId;
    this.#barrier = new Barrier<Views>(
      {
        wanted: () => this.#queries.size > 0,
        get: () => this.#copied ?? this.#views,
        set: (views) => {
          this.#copied = undefined;
          this.#views = views;
        },
        subscribeRequest: (request) => this.#bind(request),
        read: (request, subscribed) => this.#readAll(request, subscribed),
        markCurrent: (views, asOf, subscribed) => this.#markCurrent(views, asOf, subscribed),
        apply: (views, changes) => this.#apply(views, changes),
        furthestRead: (views) => furthestRead([...views.values()].map(({ window }) => window)),
        nextTry: (error, failures) => this.#nextTry(error, failures),
      },
      client.connection,
      client.platform,
    );
    this.#stops = [
      this.#barrier.changed.add(() => {
        this.#judgeHealth();
        this.changed.emit();
      }),
      this.#barrier.heartbeats.add(() => {
        this.#renewContinuations();
        void this.#stars.refresh();
      }),
      client.starsChanged.add(() => {
        this.#stars.markOutdated();
        void this.#stars.refresh();
      }),
    ];
  }

  /** Sets the feeds that the panel wants. A new one starts a fresh cycle, since the filter may have to widen. */
  watch(queries: ReadonlyMap<string, FeedQuery>): void {
    const added = [...queries.keys()].some((key) => !this.#queries.has(key));
    this.#queries = queries;
    if (added) this.#subscribedRoles = rolesOf([...queries.values()]);
    this.#views = new Map([...this.#views].filter(([key]) => queries.has(key)));
    if (added || this.#copied || queries.size === 0) this.#barrier.recover();
    this.#copied = undefined;
    this.changed.emit();
  }

  /** For `startFrom` on a later visit. Null if there is cause to doubt the rows. */
  get copy(): PanelCopy | null {
    return this.#copied ? null : copyOfViews(this.#purpose, this.#views, this.#barrier.held);
  }

  /** To be called straight after the first `watch`. A copy of other feeds is ignored. */
  startFrom(stored: unknown): void {
    const copy = readPanelCopy(stored, this.#purpose);
    if (!copy || this.#views.size > 0 || this.#barrier.state !== "preparing") return;
    this.#copied = copy.views;
    this.#barrier.held = copy.position;
    this.#stars.markOutdated();
  }

  get removed(): boolean {
    return this.#barrier.state === "removed";
  }

  get trouble(): Trouble | null {
    const { phase } = this.#barrier;
    if (this.#queries.size === 0) return null;
    if (phase === "offline" || phase === "removed") return { kind: phase };
    const { failure } = this.#health;
    return failure ? { kind: "failing", error: failure } : null;
  }

  rowsOf(key: string): View["window"]["rows"] {
    return this.#views.get(key)?.window.rows ?? NO_ROWS;
  }

  statusOf(key: string): FeedStatus {
    const { cycling, error } = this.#barrier;
    const view = this.#views.get(key);
    const { removed } = this;
    return {
      loading: !removed && (cycling || this.#loading.has(key)),
      hydrated: view !== undefined,
      hasMore: !removed && Boolean(view?.window.hasOlder),
      error: cycling ? null : (error?.toWire() ?? null),
      removed,
    };
  }

  /** Gives the number of rows that are new to the view since the call began. Concurrent calls share one result. */
  loadMore(key: string): Promise<number> {
    const joined = this.#loading.get(key);
    if (joined) return joined;
    const known = new Set(this.rowsOf(key).map(({ id }) => id));
    const end = (error?: RejoinError): number => {
      this.#pageFailures = error ? this.#pageFailures + 1 : 0;
      if (error) this.#barrier.fail(error);
      this.#loading.delete(key);
      this.changed.emit();
      return this.rowsOf(key).filter(({ id }) => !known.has(id)).length;
    };
    const loading = this.#continue(key, (view) => view.window.hasOlder, this.#nextPage).then(() => end(), end);
    this.#loading.set(key, loading);
    this.changed.emit();
    return loading;
  }

  retry(): void {
    this.#barrier.start();
  }

  /** Cancels all pending work. */
  dispose(): void {
    for (const stop of this.#stops) stop();
    this.watch(new Map());
  }

  get #purpose(): Purpose {
    return { conversationId: this.#conversationId, generation: this.#plugin.generation, queries: this.#queries };
  }

  /** Each subscription takes a binding of its own, so an old one is never sent. */
  async #bind(request: Requester): Promise<SubscribeRequest> {
    const conversationId = this.#conversationId;
    const input = { pluginId: this.#plugin.id, conversationId };
    const { binding, generation } = await request((patience) => this.#client.api.call("bindPlugin", input, patience));
    if (generation !== this.#plugin.generation) throw new RejoinError("not_found", "The plugin has been replaced.");
    const maxOrdinal = this.#copied && maxOrdinalOf(this.#copied);
    return { conversationId, binding, roles: this.#subscribedRoles, maxOrdinal };
  }

  async #readAll(request: Requester, { snapshotGrant, expiresIn }: ServerFrame<"subscribed">): Promise<Views> {
    const reads = this.#reads(request);
    const grant = { cursor: null, snapshotGrant, ...lifetimeOf(this.#client.platform.clock, expiresIn) };
    this.#generations++;
    this.#stars.markCurrent();
    const views = [...this.#queries].map(async ([key, query]) => {
      const loaded = this.#views.get(key);
      return [
        key,
        await reads.whole(query, { ...grant, revision: loaded?.continuation.revision ?? 0 }, loaded),
      ] as const;
    });
    return new Map((await Promise.all(views)).filter(([key]) => this.#queries.has(key)));
  }

  /** The old cursors belong to the old snapshot, so the next page is asked for by ordinal. */
  #markCurrent(views: Views, asOf: number, { snapshotGrant, expiresIn }: ServerFrame<"subscribed">): Views {
    const grant = { cursor: null, snapshotGrant, ...lifetimeOf(this.#client.platform.clock, expiresIn) };
    this.#generations++;
    void this.#barrier.settled().then(() => this.#stars.refresh());
    const renewed = ({ query, window, continuation }: View): View => ({
      query,
      window: currentAt(window, asOf),
      continuation: { ...grant, revision: continuation.revision + 1 },
    });
    return new Map([...views].map(([key, view]) => [key, renewed(view)]));
  }

  #reads(request: Requester): ViewReads {
    return new ViewReads(this.#client.api, this.#client.platform.clock, this.#conversationId, request);
  }

  #apply(views: Views, changes: readonly Change[]): Views | null {
    const applied = new Map<string, View>();
    for (const [key, view] of views) {
      const next = applyToView(view, changes, this.#subscribedRoles);
      if (!next) return null;
      applied.set(key, next);
    }
    return applied;
  }

  /**
   * Reads under a view's continuation. At known expiry the old tokens are not sent: the scope rebinds, brings its loaded
   * range up to date, and then reads once more if that is still needed. It rebinds once at most, so nothing can make it loop.
   * It gives false if a recovery kept the read from landing, and throws a `RejoinError` if the read failed.
   */
  async #continue(key: string, needed: (view: View) => boolean, extension: Extension): Promise<boolean> {
    const barrier = this.#barrier;
    // A cycle that is under way counts as this call's rebind, unless it turns out to be a replay, which renews nothing.
    const began = this.#generations - (barrier.state === "hydrating" ? 1 : 0);
    for (;;) {
      const view = (await barrier.settled()) && this.#views.get(key);
      if (!view) return false;
      if (!needed(view)) return true;
      const rebound = this.#generations > began;
      try {
        const hasLanded = await this.#extend(key, view, extension);
        if (hasLanded || rebound) return hasLanded;
      } catch (thrown) {
        const error = RejoinError.from(thrown);
        if (error.reason !== "expired") throw error;
        this.#markRebinding();
        if (rebound) throw error;
        barrier.renew();
      }
    }
  }

  #extend(key: string, view: View, extension: Extension): Promise<boolean> {
    return this.#barrier.extend(async (request) => {
      const merge = await extension(view, this.#reads(request));
      return (views, meanwhile) => {
        const held = views.get(key);
        const merged = held && merge(held, meanwhile);
        return merged === undefined ? views : merged && new Map(views).set(key, merged);
      };
    }, this.#pageFailures);
  }

  readonly #nextPage: Extension = async ({ query, window, continuation }, reads) => {
    const page = await reads.page(query, continuation, query.pageSize, windowStart(window));
    return (held, meanwhile) => {
      // Its own grant is kept, which may have been renewed meanwhile.
      const { revision } = held.continuation;
      const next = { ...held.continuation, cursor: page.continuation.cursor, revision: revision + 1 };
      const joined = { query, window: join(page.window, held.window), continuation: next };
      return applyToView(joined, ignoredBy(held.window, meanwhile), this.#subscribedRoles);
    };
  };

  /** False if it is worth trying again, which the next heartbeat does. */
  async #readStars(): Promise<boolean> {
    if (this.#barrier.state !== "live") return false;
    for (const [key, { of }] of this.#queries) {
      if (of !== "stars") continue;
      const isSettled = await this.#continue(key, Boolean, this.#allStars).catch((error) => !error.retryable);
      if (!isSettled) return false;
    }
    return true;
  }

  readonly #allStars: Extension = async ({ query, continuation }, reads) => {
    const { window } = await reads.whole(query, continuation, undefined);
    return (held, meanwhile) => applyToView({ ...held, window }, meanwhile, this.#subscribedRoles);
  };

  /** A renewal only spares a later rebind, so each continuation gets one try, and a passing failure is ignored. */
  #renewContinuations(): void {
    const { clock } = this.#client.platform;
    for (const [key, view] of this.#views) {
      const { continuation: old, query, window } = view;
      const due =
        clock.now() >= old.renewAt && clock.now() < old.expiresAt && (window.hasOlder || query.of === "stars");
      if (!due || this.#renewed.has(old)) continue;
      this.#renewed.add(old);
      this.#extend(key, view, async (_, reads) => {
        const continuation = await reads.renewal(old);
        return (held) => (held.continuation.revision === old.revision ? { ...held, continuation } : held);
      }).catch(({ reason }: RejoinError) => reason === "expired" && this.#barrier.renew());
    }
  }

  #markRebinding(): void {
    this.#health = { name: "rebinding", failure: this.#health.failure };
  }

  #judgeHealth(): void {
    const { error, cycling } = this.#barrier;
    // An expiry that is about to be answered by a rebind is no failure.
    if (error && (error.retryable || !cycling)) this.#health = { name: "failing", failure: error };
    else if (!cycling) this.#health = { name: "sound" };
  }

  #nextTry({ reason, retryable }: RejoinError, failures: number): NextTry | null {
    if (reason === "expired" && this.#health.name !== "rebinding") {
      this.#markRebinding();
      return { afterMs: 0 };
    }
    if (!retryable) return null;
    const { random } = this.#client.platform;
    // A caller of `loadMore` hears of a failure at once. A cycle that nobody waits for, as on waking, is more patient.
    const isPatient = this.#loading.size === 0 && failures <= MAX_RETRIES;
    return { afterMs: backoffMs(isPatient ? failures : MAX_RETRIES + 1, random), isReported: !isPatient };
  }
}
