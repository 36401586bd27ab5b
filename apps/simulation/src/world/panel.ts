import { PanelScope } from "@rejoin/client";
import type { FeedQuery } from "@rejoin/protocol";
import type { Call } from "../checks/call.ts";
import type { Version } from "../checks/history.ts";
import { watchLoadMore } from "../checks/load-more.ts";
import { RowWatch, type Shown } from "../checks/row-watch.ts";
import { PLUGIN_ID } from "./fixtures.ts";
import type { Reader } from "./reader.ts";
import type { World } from "./world.ts";

const FEEDS = {
  everything: { of: "messages", pageSize: 3 },
  prompts: { of: "messages", roles: ["user"], pageSize: 2 },
  turns: { of: "turns", pageSize: 2 },
} satisfies Record<string, FeedQuery>;
type Feed = keyof typeof FEEDS;
const LAYOUTS: [Feed[], ...Feed[][]] = [["everything"], ["prompts"], ["everything", "prompts"], ["prompts", "turns"]];
/** One rebind is due. The rest allows for cycles that something else began. */
const MAX_EXPIRIES_IN_A_ROW = 4;

/** One mounted panel, and the checks on what it shows and asks for. */
export class Panel {
  readonly name: string;
  readonly scope: PanelScope;
  readonly feeds: Feed[];
  readonly #world: World;
  readonly #reader: Reader;
  readonly #generation: number;
  readonly #copies: Map<string, unknown>;
  readonly #watches: Map<Feed, RowWatch>;
  readonly #loads = new Map<Feed, Promise<number>>();
  readonly #stopListening: (() => void)[];
  /** The snapshot grants refused since it last worked, or a person last asked for something. */
  readonly #expiredGrants = new Set<string | undefined>();
  #everBarred = false;
  /** It has been told that a token is bad, and shows that. */
  #refused = false;

  constructor(world: World, reader: Reader, generation: number, copies: Map<string, unknown>) {
    const { client, wiretap, conversationId, device } = reader;
    this.#world = world;
    this.#reader = reader;
    this.#generation = generation;
    this.#copies = copies;
    this.name = `${device}'s panel on ${conversationId}`;
    this.feeds = world.random.pick(LAYOUTS);
    this.#watches = new Map(
      this.feeds.map((feed) => {
        const query: FeedQuery = FEEDS[feed];
        const watch = new RowWatch(world, `${this.name} (${feed})`, conversationId, FEEDS[feed].of, (row) =>
          admits(query, row),
        );
        return [feed, watch];
      }),
    );
    this.#stopListening = [
      wiretap.requests.add((call) => call.panel && this.#checkRequest()),
      wiretap.refusals.add(({ call, reason }) => call.panel && this.#noteRefusal(call, reason)),
    ];
    wiretap.panelOpen = true;
    this.scope = new PanelScope(client, { id: PLUGIN_ID, generation }, conversationId);
    this.scope.watch(new Map(this.feeds.map((feed) => [feed, FEEDS[feed]])));
    this.scope.startFrom(copies.get(`panel on ${conversationId}`));
  }

  loadMore(feed: Feed): void {
    this.#expiredGrants.clear();
    const earlier = this.#loads.get(feed);
    const load = watchLoadMore(this.#world, this.#reader, this.scope, feed, earlier);
    if (earlier) return;
    this.#loads.set(feed, load);
    void load.then(() => this.#loads.delete(feed));
  }

  retry(): void {
    this.#refused = false;
    this.#expiredGrants.clear();
    this.scope.retry();
  }

  close(): void {
    for (const stop of this.#stopListening) stop();
    this.#copies.set(`panel on ${this.#reader.conversationId}`, this.scope.copy);
    this.scope.dispose();
    this.#reader.wiretap.panelOpen = false;
  }

  check(): void {
    const { scheduler } = this.#world;
    const stream = this.#reader.wiretap.streamOf(this.#reader.conversationId, true);
    this.#everBarred ||= !this.#allowed;
    for (const [feed, watch] of this.#watches) {
      const { loading, hydrated, hasMore, error, removed } = this.scope.statusOf(feed);
      if (removed && !this.#everBarred) scheduler.violate("ended-only-with-cause", `${this.name} is removed`);
      if (removed && hasMore) scheduler.violate("no-unwanted-request", `${this.name} is removed, and offers more`);
      this.#refused ||= error?.code === "invalid_query";
      const atRest = hydrated && !loading && !error && !removed;
      if (atRest) this.#expiredGrants.clear();
      // A panel never says that it is live, so it is held only to what it has told the gateway.
      watch.check(this.#shown(feed), {
        appliedTo: atRest && stream ? Math.max(stream.cursor, stream.acknowledged ?? 0) : stream?.acknowledged,
        hydratedIn: atRest ? stream?.freshIn : undefined,
        keepsRange: true,
      });
    }
  }

  get unsettled(): string | undefined {
    if (this.scope.removed) return undefined;
    if (!this.#allowed) return `${this.name} is not removed`;
    const reasons = [...this.#watches].map(([feed, watch]) => {
      const { loading, error } = this.scope.statusOf(feed);
      return loading || error
        ? `${this.name} is ${error?.code ?? "loading"}`
        : watch.differenceFromHead(this.#shown(feed));
    });
    return reasons.find(Boolean);
  }

  get #allowed(): boolean {
    return this.#world.ledger.mayRead({ ...this.#reader, generation: this.#generation });
  }

  #shown(feed: Feed): Shown {
    const rows = this.scope.rowsOf(feed);
    const { hydrated, hasMore, removed } = this.scope.statusOf(feed);
    const whole = hydrated && !hasMore && !removed;
    return { rows, from: whole ? 1 : (rows[0]?.ordinal ?? Number.POSITIVE_INFINITY), to: Number.POSITIVE_INFINITY };
  }

  #checkRequest(): void {
    if (this.scope.removed || this.#refused)
      this.#world.scheduler.violate("no-unwanted-request", `${this.name} asks again after a final refusal`);
  }

  #noteRefusal({ snapshotGrant }: Call, reason: string | undefined): void {
    this.#refused ||= reason === "forged" || reason === "mismatched";
    if (reason === "expired" && this.#expiredGrants.add(snapshotGrant).size > MAX_EXPIRIES_IN_A_ROW)
      this.#world.scheduler.violate("comes-to-rest", `${this.name} keeps rebinding`);
  }
}

function admits({ of, roles }: FeedQuery, { role, kind }: Version): boolean {
  return of === "turns" || (role !== "system" && kind !== "context" && (!roles || roles.some((one) => one === role)));
}
