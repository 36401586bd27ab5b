import { copyOf, type OutboxStorage, RejoinClient } from "@rejoin/client";
import { Wiretap } from "../checks/wiretap.ts";
import { tabStorage } from "./browser-storage.ts";
import { Chat } from "./chat.ts";
import type { Cluster } from "./cluster.ts";
import { CONVERSATION_IDS, ORIGIN } from "./fixtures.ts";
import type { Hardware } from "./hardware.ts";
import { Http } from "./http.ts";
import { Link } from "./link.ts";
import { Panel } from "./panel.ts";
import type { Reader } from "./reader.ts";
import type { World } from "./world.ts";

export interface Account {
  userId: string;
  token: string;
  /** The label of its credential, or null for a token that is never stored. */
  credential: string | null;
  /** That of the browser which they use, shared by its tabs. */
  outbox: OutboxStorage;
  /** What that browser has kept of each conversation, and of its last panel. */
  copies: Map<string, unknown>;
}

/** One load of the page: a real client, with a chat for each conversation and at most one panel. */
export class Tab {
  readonly hardware: Hardware;
  readonly account: Account;
  readonly client: RejoinClient;
  readonly wiretap: Wiretap;
  readonly chats: Chat[];
  panel: Panel | null = null;
  /** A wake opens one beside the last. */
  #links: Link[] = [];
  readonly #world: World;
  readonly #stopChecking: () => void;
  #everRevoked = false;
  #isOpen = true;

  constructor(world: World, cluster: Cluster, hardware: Hardware, account: Account) {
    this.#world = world;
    this.hardware = hardware;
    this.account = account;
    this.wiretap = new Wiretap(world, hardware, () => this.client.connection.status);
    const copies = new Map(account.copies);
    this.client = new RejoinClient({
      url: ORIGIN,
      token: account.token,
      outbox: tabStorage(world, hardware, account.outbox, () => this.#isOpen),
      // Once, since a real page goes on saving its copy, and so never goes back to an older one.
      async loadCopy(id) {
        const copy = copies.get(id);
        copies.delete(id);
        return copy;
      },
      fetch: new Http(world, cluster, hardware, this.wiretap, account.userId).fetch,
      platform: {
        clock: hardware.clock,
        random: () => world.random.fraction(),
        watchWakes: (onWake) => hardware.wakes.add(() => this.wiretap.expectProbe(onWake)),
        openSocket: (_, subprotocols) => {
          this.wiretap.connecting();
          const link = new Link(world, hardware, this.wiretap, cluster.pick(), subprotocols);
          this.#links = [...this.#links.filter(({ abandoned }) => !abandoned), link];
          return link;
        },
      },
    });
    this.wiretap.listenTo(this.client);
    this.chats = CONVERSATION_IDS.map((id) => new Chat(world, this.#reader(id), copies.has(id)));
    this.#stopChecking = world.scheduler.settled.add(() => this.#check());
    this.client.start();
  }

  get link(): Link | null {
    return this.#links.find(({ abandoned }) => !abandoned) ?? null;
  }

  get signedOut(): boolean {
    return this.client.connection.status === "signed-out";
  }

  openPanel(conversationId: string): void {
    const { pluginGeneration } = this.#world.ledger;
    this.closePanel();
    if (pluginGeneration !== null)
      this.panel = new Panel(this.#world, this.#reader(conversationId), pluginGeneration, this.account.copies);
  }

  closePanel(): void {
    this.panel?.close();
    this.panel = null;
  }

  close(): void {
    for (const { sync, reader } of this.chats) {
      if (sync.snapshot) this.account.copies.set(reader.conversationId, copyOf(sync.snapshot, sync.position));
    }
    this.#isOpen = false;
    this.#stopChecking();
    this.closePanel();
    this.client.stop();
  }

  /** What keeps it from being where it should end, if anything does. */
  get unsettled(): string | undefined {
    if (this.signedOut) return undefined;
    if (this.#revoked) return `${this.hardware.name} is still signed in`;
    if (this.client.transports.areWebSocketsBlocked && !this.hardware.blocksSockets)
      return `${this.hardware.name} has not gone back to a websocket`;
    const unsent = this.client.outbox.entries.find(({ state }) => state !== "accepted");
    if (unsent) return `${this.hardware.name} has ${JSON.stringify(unsent.text)} ${unsent.state}`;
    return [...this.chats, this.panel].map((view) => view?.unsettled).find(Boolean);
  }

  get #revoked(): boolean {
    const { credential } = this.account;
    return credential !== null && !this.#world.ledger.credentials.includes(credential);
  }

  #reader(conversationId: string): Reader {
    const { client, wiretap, hardware, account } = this;
    return { client, wiretap, conversationId, userId: account.userId, device: hardware.name };
  }

  #check(): void {
    this.#everRevoked ||= this.#revoked;
    if (this.signedOut && !this.#everRevoked)
      this.#world.scheduler.violate("ended-only-with-cause", `${this.hardware.name} is signed out`);
    for (const chat of this.chats) chat.check();
    this.panel?.check();
  }
}
