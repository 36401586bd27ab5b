import {
  type Capability,
  FeedQuery,
  type FeedStatus,
  FromPanel,
  MAX_FEEDS_PER_PANEL,
  type Message,
  PanelCall,
  type Plugin,
  RejoinError,
  type Theme,
  type ToPanel,
  type Turn,
  validate,
} from "@rejoin/protocol";
import pLimit from "p-limit";
import type { RejoinClient } from "../client.ts";
import { PanelScope } from "./panel-scope.ts";
import { PluginStorage, type Shelf } from "./plugin-storage.ts";

/** What a panel may spend in a second: far more than a person causes, and far less than would slow the page. */
const BUDGET_PER_SECOND = 300;
/** The cost of a message that restarts the scope or moves the chat. Any other message costs one. */
const RESTART_COST = 15;
/** A panel's requests go one at a time, so that it can never take all of the browser's connections. */
const MAX_WAITING_REQUESTS = 100;

export interface PanelHostOptions {
  client: RejoinClient;
  plugin: Pick<Plugin, "id" | "generation" | "capabilities">;
  conversationId: string;
  port: MessagePort;
  /** Where values wait until the server has stored them. */
  unsent: Shelf;
  /** The scope's `copy` on an earlier visit. */
  copy?: unknown;
  openMessage(messageId: string): Promise<boolean>;
  /** The panel sent too much, and has been cut off. */
  onFlood(): void;
}

interface Sent {
  rows: readonly (Message | Turn)[];
  status: string;
}

/** The page's end of a panel's port. It holds every token, and trusts nothing that the panel says. */
export class PanelHost {
  readonly scope: PanelScope;
  readonly #options: PanelHostOptions;
  readonly #storage: PluginStorage;
  readonly #closing = new AbortController();
  readonly #inTurn = pLimit(1);
  /** What each feed was last sent; null if nothing yet. */
  #feeds = new Map<string, Sent | null>();
  #copy: unknown;
  #budget = { second: 0, spent: 0 };
  #pendingWrites = 0;

  constructor(options: PanelHostOptions) {
    this.#options = options;
    this.#copy = options.copy;
    this.scope = new PanelScope(options.client, options.plugin, options.conversationId);
    this.#storage = PluginStorage.of(options.client, options.plugin.id, options.unsent);
    this.scope.changed.add(() => this.#publish());
    options.port.onmessage = ({ data }) => this.#receive(data);
  }

  setTheme(theme: Theme): void {
    this.#send({ type: "theme", theme });
  }

  /** Counts a message against the budget, and says whether the panel is still connected. */
  #spend(cost: number): boolean {
    const second = Math.floor(this.#options.client.platform.clock.now() / 1000);
    this.#budget = { second, spent: cost + (second === this.#budget.second ? this.#budget.spent : 0) };
    const waiting = this.#inTurn.pendingCount + this.#pendingWrites;
    const flooding = this.#budget.spent > BUDGET_PER_SECOND || waiting > MAX_WAITING_REQUESTS;
    if (flooding && !this.#closing.signal.aborted) {
      this.close();
      this.#options.onFlood();
    }
    return !this.#closing.signal.aborted;
  }

  close(): void {
    this.#closing.abort();
    this.#options.port.onmessage = null;
    this.#options.port.close();
    this.scope.dispose();
  }

  #receive(data: unknown): void {
    const { data: message } = FromPanel.safeParse(data);
    const cost = message?.type === "watch" ? RESTART_COST + Math.floor(message.feeds.length / MAX_FEEDS_PER_PANEL) : 1;
    if (!this.#spend(cost) || !message) return;
    if (message.type === "watch") {
      this.#watch(message.feeds);
      return;
    }
    this.#call(message.call).then(
      (value) => this.#send({ type: "result", id: message.id, value }),
      (error) => this.#send({ type: "result", id: message.id, error: RejoinError.from(error).toWire() }),
    );
  }

  #watch(feeds: [string, unknown][]): void {
    const queries = new Map<string, FeedQuery>();
    for (const [feed, query] of feeds) {
      try {
        if (queries.size >= MAX_FEEDS_PER_PANEL) {
          throw new RejoinError("too_large", `A panel can have at most ${MAX_FEEDS_PER_PANEL} feeds.`);
        }
        queries.set(feed, validate(FeedQuery, query));
      } catch (thrown) {
        const error = RejoinError.from(thrown).toWire();
        const status: FeedStatus = { loading: false, hydrated: false, hasMore: false, removed: false, error };
        this.#send({ type: "feed", feed, status, put: [], dropped: [] });
      }
    }
    this.#feeds = new Map([...queries.keys()].map((feed) => [feed, this.#feeds.get(feed) ?? null]));
    this.scope.watch(queries);
    this.scope.startFrom(this.#copy);
    this.#copy = undefined;
  }

  async #call(input: unknown): Promise<unknown> {
    const call = validate(PanelCall, input);
    const { client, conversationId, openMessage } = this.#options;
    switch (call.method) {
      case "loadMore":
        return this.scope.loadMore(call.feed);
      case "retry":
        return this.#spend(RESTART_COST) ? this.scope.retry() : undefined;
      case "openMessage":
        this.#require("read:messages");
        return this.#spend(RESTART_COST) && openMessage(call.messageId);
      case "setStarred": {
        this.#require("write:stars");
        const star = { conversationId, messageId: call.messageId };
        await this.#request(() => client.api.call(call.starred ? "star" : "unstar", star));
        return undefined;
      }
      case "changedFiles": {
        this.#require("read:messages");
        const turn = { conversationId, turnId: call.turnId };
        return (await this.#request(() => client.api.call("getTurnChanges", turn))).files;
      }
      case "readStorage":
        return this.#request(() => this.#storage.read());
      case "writeStorage":
        this.#requireCurrent();
        // Not through the queue: on a dead link its turn may not come before the panel is closed.
        this.#pendingWrites++;
        return this.#storage.write({ key: call.key, value: call.value }).finally(() => this.#pendingWrites--);
    }
  }

  #require(capability: Capability): void {
    if (this.#options.plugin.capabilities.includes(capability)) return;
    throw new RejoinError("forbidden", `The manifest needs the capability "${capability}".`);
  }

  #requireCurrent(): void {
    if (this.scope.removed) throw new RejoinError("not_found", "This panel has ended.");
  }

  #request<Reply>(send: () => Promise<Reply>): Promise<Reply> {
    return this.#inTurn(() => {
      this.#closing.signal.throwIfAborted();
      this.#requireCurrent();
      return send();
    });
  }

  #publish(): void {
    for (const [feed, sent] of this.#feeds) {
      const status = this.scope.statusOf(feed);
      const now = { rows: this.scope.rowsOf(feed), status: JSON.stringify(status) };
      if (now.rows === sent?.rows && now.status === sent.status) continue;
      this.#feeds.set(feed, now);
      // Rows are replaced and never altered, so identity tells which have changed.
      const [before, ids] = [new Set(sent?.rows), new Set(now.rows.map(({ id }) => id))];
      const dropped = [...before].map(({ id }) => id).filter((id) => !ids.has(id));
      this.#send({ type: "feed", feed, status, put: now.rows.filter((row) => !before.has(row)), dropped });
    }
  }

  #send(message: ToPanel): void {
    if (!this.#closing.signal.aborted) this.#options.port.postMessage(message);
  }
}
