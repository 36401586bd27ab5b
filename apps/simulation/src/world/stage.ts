import { type Api, memoryStorage } from "@rejoin/client";
import type { Engine } from "../engine.ts";
import { Cluster } from "./cluster.ts";
import { Database } from "./database.ts";
import { AGENT_IDS, CONVERSATION_IDS, GUEST_ID, OWNER_TOKEN, pluginBuiltAt, TALK_ID } from "./fixtures.ts";
import { Hardware } from "./hardware.ts";
import { Coding } from "./hosts/coding.ts";
import { type Account, Tab } from "./tab.ts";
import { Typist } from "./typist.ts";
import type { World } from "./world.ts";
import { ownerApi, Writer } from "./writer.ts";

/** Everyone and everything in a run. */
export class Stage {
  readonly world: World;
  readonly database: Database;
  readonly cluster: Cluster;
  readonly owner: Api;
  readonly writers: [busy: Writer, quiet: Writer];
  readonly tabs: Tab[] = [];
  readonly typist: Typist;
  /** Null unless the theme has a host. */
  readonly coding: Coding | null;
  #scheduled = 0;

  constructor(world: World, engine: Engine, hasHost: boolean) {
    this.world = world;
    this.typist = new Typist(world);
    this.database = new Database(world, engine);
    this.cluster = new Cluster(world, this.database);
    this.owner = ownerApi(this.cluster);
    this.coding = hasHost ? new Coding(world, this.cluster, this.owner) : null;
    const [busy, quiet] = CONVERSATION_IDS;
    this.writers = [new Writer(world, this.owner, busy), new Writer(world, this.owner, quiet)];
  }

  /** No fault or write is under way or still to come, and both servers are up. */
  get calm(): boolean {
    return (
      this.#scheduled === 0 &&
      !this.typist.busyIn &&
      this.writers.every(({ idle }) => idle) &&
      this.cluster.servers.every(({ ready }) => ready)
    );
  }

  get ownersTabs(): Tab[] {
    return this.tabs.filter(({ account }) => account.userId === "owner");
  }

  /** Schedules something that healing must wait for. */
  later(ms: number, label: string | null, happen: () => unknown): void {
    this.#scheduled++;
    this.world.scheduler.after(ms, label, () => {
      this.#scheduled--;
      return happen();
    });
  }

  /** Healing waits for the owner's request. It can fail like any other, and the ledger sees what became of it. */
  async attempt(request: Promise<unknown>): Promise<void> {
    this.#scheduled++;
    await request.catch(() => {});
    this.#scheduled--;
  }

  /** Two conversations with some history, shared with a guest. The owner has a laptop open, and the guest a phone. */
  async setUp(): Promise<void> {
    const { scheduler, random } = this.world;
    const guestToken = await scheduler.finish(this.#install());
    const [busy, quiet] = this.writers;
    busy.add(random.between(20, 36));
    quiet.add(random.between(1, 8));
    for (const writer of this.writers) writer.share(true);
    await scheduler.runUntil(() => busy.idle && quiet.idle, 10_000);
    this.#open(new Hardware(this.world, "laptop"), {
      userId: "owner",
      token: OWNER_TOKEN,
      credential: null,
      outbox: memoryStorage(),
      copies: new Map(),
    });
    this.#open(new Hardware(this.world, "phone"), {
      userId: GUEST_ID,
      token: guestToken,
      credential: "phone",
      outbox: memoryStorage(),
      copies: new Map(),
    });
  }

  /** It shares only the outbox with the first, since a browser can freeze one tab or break its socket alone. */
  openSecondTab(): void {
    const [first, second] = this.ownersTabs;
    if (first && !second) this.#open(new Hardware(this.world, "second tab"), first.account);
  }

  reload(tab: Tab): void {
    if (this.typist.busyIn === tab) return;
    tab.close();
    this.tabs.splice(this.tabs.indexOf(tab), 1);
    this.#open(tab.hardware, tab.account);
  }

  /** Mostly the busy one, so that readers and writes meet. */
  pickWriter(): Writer {
    return this.writers[this.world.random.chance(0.85) ? 0 : 1];
  }

  #open(hardware: Hardware, account: Account): void {
    const tab = new Tab(this.world, this.cluster, hardware, account);
    this.tabs.push(tab);
    tab.chats[0]?.toggle();
    if (this.world.random.chance(0.7)) tab.openPanel(this.pickWriter().conversationId);
  }

  async #install(): Promise<string> {
    await this.cluster.start();
    const { store, identity } = this.cluster.pick().services;
    await store.accounts.ensureUser({ id: GUEST_ID, name: "Guest" });
    for (const id of CONVERSATION_IDS) await store.createConversation("owner", { id });
    await store.createConversation("owner", { id: TALK_ID, agent: AGENT_IDS[0] });
    await store.plugins.install(pluginBuiltAt(0), false);
    await this.coding?.install();
    return (await identity.createToken(GUEST_ID, "phone")).token;
  }
}
