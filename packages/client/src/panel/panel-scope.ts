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
import { Barrier, type Merge } from "../barrier.ts";
import type { RejoinClient } from "../client.ts";
import { currentAt, furthestRead, ignoredBy, join, windowStart } from "../row-window.ts";
import type { SubscribeRequest } from "../subscription.ts";
import { backoffMs, MAX_RETRIES, type Requester } from "../timing.ts";
import { copyOfViews, maxOrdinalOf, type PanelCopy, type Purpose, readPanelCopy } from "./panel-copy.ts";
import { type Continuation, projectView, rolesOf, type View, type Views } from "./view.ts";
import { lifetimeOf, ViewReads } from "./view-reads.ts";

const NO_ROWS: View["window"]["rows"] = [];
type Extension = (view: View, reads: ViewReads) => Promise<Merge<View>>;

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
  #queries: ReadonlyMap<string, FeedQuery> = new Map();
  #views: Views = new Map();
  /** From an earlier visit. The panel sees none of it until a subscription has confirmed it. */
  #copied: Views | undefined;
  #subscribedRoles: Role[] = [];
  /** The cycle under way was begun because tokens had expired, so a second expiry will not begin another. */
  #rebinding = false;
  #hydrations = 0;
  #starsOutdated = false;
  #readingStars = false;
  #pageFailures = 0;
  /** The last, kept through each new try until one works. */
  #failure: RejoinError | null = null;
  #cancelNextTry: Cancel | undefined;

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
        renew: (views, asOf, subscribed) => this.#renewAll(views, asOf, subscribed),
        project: (views, changes) => this.#project(views, changes),
        furthestRead: (views) => furthestRead([...views.values()].map(({ window }) => window)),
        retryDelayMs: (error, failures) => this.#retryDelayMs(error, failures),
      },
      client.connection,
      client.platform,
    );
    this.#stops = [
      this.#barrier.changed.add(() => {
        if (this.#barrier.state === "live") this.#rebinding = false;
        this.#keepTrying();
        this.changed.emit();
      }),
      this.#barrier.heartbeats.add(() => {
        this.#renew();
        void this.#refreshStars();
      }),
      client.starsChanged.add(() => {
        this.#starsOutdated = true;
        void this.#refreshStars();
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
    this.#starsOutdated = true;
  }

  get removed(): boolean {
    return this.#barrier.state === "removed";
  }

  get trouble(): Trouble | null {
    const { phase } = this.#barrier;
    if (this.#queries.size === 0) return null;
    if (phase === "offline" || phase === "removed") return { kind: phase };
    return this.#failure && { kind: "failing", error: this.#failure };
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
    const loading = this.#continue(key, (view) => view.window.hasOlder, this.#nextPage).then((error) => {
      this.#pageFailures = error ? this.#pageFailures + 1 : 0;
      if (error) this.#barrier.fail(error);
      this.#loading.delete(key);
      this.changed.emit();
      return this.rowsOf(key).filter(({ id }) => !known.has(id)).length;
    });
    this.#loading.set(key, loading);
    this.changed.emit();
    return loading;
  }

  retry(): void {
    this.#rebinding = false;
    this.#barrier.start();
  }

  /** Cancels all pending work. */
  dispose(): void {
    for (const stop of this.#stops) stop();
    this.#cancelNextTry?.();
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
    this.#hydrations++;
    this.#starsOutdated = false;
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
  #renewAll(views: Views, asOf: number, { snapshotGrant, expiresIn }: ServerFrame<"subscribed">): Views {
    const grant = { cursor: null, snapshotGrant, ...lifetimeOf(this.#client.platform.clock, expiresIn) };
    this.#hydrations++;
    // Stars are no part of the changes.
    void this.#barrier.settled().then(() => this.#refreshStars());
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

  #project(views: Views, changes: readonly Change[]): Views | null {
    const projected = new Map<string, View>();
    for (const [key, view] of views) {
      const next = projectView(view, changes, this.#subscribedRoles);
      if (!next) return null;
      projected.set(key, next);
    }
    return projected;
  }

  /**
   * Reads under a view's continuation. At known expiry the old tokens are not sent: the scope rebinds, brings its loaded
   * range up to date, and then reads once more if that is still needed. It rebinds once at most, so nothing can make it loop.
   * It gives the error that stopped the read, if any.
   */
  async #continue(key: string, needed: (view: View) => boolean, extension: Extension): Promise<RejoinError | null> {
    const barrier = this.#barrier;
    // A cycle that is under way counts as this call's rebind, unless it turns out to be a replay, which renews nothing.
    const began = this.#hydrations - (barrier.state === "hydrating" ? 1 : 0);
    for (;;) {
      const view = (await barrier.settled()) && this.#views.get(key);
      if (!view || !needed(view)) return null;
      const rebound = this.#hydrations > began;
      try {
        if ((await this.#extend(key, view, extension)) || rebound) return null;
      } catch (thrown) {
        const error = RejoinError.from(thrown);
        if (error.reason !== "expired") return error;
        this.#rebinding = true;
        if (rebound) return error;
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
      return projectView(joined, ignoredBy(held.window, meanwhile), this.#subscribedRoles);
    };
  };

  /** Nobody asked for this read, so if it fails the panel goes on, and the next heartbeat tries again. */
  async #refreshStars(): Promise<void> {
    if (this.#readingStars) return;
    this.#readingStars = true;
    let failed = false;
    while (this.#starsOutdated && !failed && this.#barrier.state === "live") {
      this.#starsOutdated = false;
      for (const [key, { of }] of this.#queries) {
        if (of === "stars" && (await this.#continue(key, Boolean, this.#allStars))?.retryable) failed = true;
      }
    }
    this.#starsOutdated ||= failed;
    this.#readingStars = false;
  }

  readonly #allStars: Extension = async ({ query, continuation }, reads) => {
    const { window } = await reads.whole(query, continuation, undefined);
    return (held, meanwhile) => projectView({ ...held, window }, meanwhile, this.#subscribedRoles);
  };

  /** Spares a rebind. Nothing depends on it, so each continuation gets one try, and a passing failure is ignored. */
  #renew(): void {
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

  /** The barrier gives up after a few tries, so that the panel hears of the error. One that may pass is still tried again. */
  #keepTrying(): void {
    const { error, cycling } = this.#barrier;
    // An expiry is no fault, unless it stands.
    if (!cycling || error?.retryable) this.#failure = error;
    const { clock, random } = this.#client.platform;
    if (error?.retryable && !cycling) {
      this.#cancelNextTry ??= clock.after(backoffMs(MAX_RETRIES + 1, random), () => this.#barrier.renew());
    } else {
      this.#cancelNextTry?.();
      this.#cancelNextTry = undefined;
    }
  }

  #retryDelayMs({ reason, retryable }: RejoinError, failures: number): number | null {
    if (reason === "expired" && !this.#rebinding) {
      this.#rebinding = true;
      return 0;
    }
    // A caller of `loadMore` hears of a failure at once. A cycle that nobody waits for, as on waking, is more patient.
    const patient = retryable && this.#loading.size === 0 && failures <= MAX_RETRIES;
    return patient ? backoffMs(failures, this.#client.platform.random) : null;
  }
}
