import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type Accept, Gateway, Grants, Intake, type Principal, type WebSocketEndpoint } from "@rejoin/gateway";
import { Hosts } from "@rejoin/hosts";
import { HOST_SOCKET_PATH } from "@rejoin/link";
import { type Clock, Listeners, RejoinError } from "@rejoin/protocol";
import { createApp, Identity, readFollowed, type Services, Site, upgradeHandler } from "@rejoin/server";
import { Store } from "@rejoin/store";
import { AgentSettings } from "@rejoin/turns";
import type { Database } from "./database.ts";
import { BUILD, OWNER_TOKEN } from "./fixtures.ts";
import { RefereedLinks } from "./refereed-links.ts";
import { Sleeper } from "./sleeper.ts";
import type { World } from "./world.ts";

export interface HttpRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

export interface HttpReply {
  status: number;
  text: string;
}

const BAD_GATEWAY: HttpReply = { status: 502, text: "" };

/** One life of one server process: the real store, gateway, handlers and hosts' links, without backups. */
export class Server extends Sleeper {
  readonly name: string;
  readonly clock: Clock;
  readonly died = new Listeners();
  /** The balancer then cuts its readers off, and sends it no more requests. */
  readonly froze = new Listeners();
  /** For each socket, the conversations that it has asked for and not been refused. */
  readonly followed = new Set<() => string[]>();
  alive = true;
  clockErrorMs = 0;
  readonly #world: World;
  #running: { services: Services; app: ReturnType<typeof createApp> } | null = null;

  constructor(world: World, name: string) {
    const { scheduler } = world;
    super(scheduler);
    this.#world = world;
    this.name = name;
    this.clock = {
      now: () => scheduler.wallTime + this.clockErrorMs,
      after: (ms, callback) => this.after(ms, () => this.alive && callback()),
    };
    this.died.add(scheduler.settled.add(() => this.#checkRegistrations()));
  }

  get ready(): boolean {
    return this.alive && !this.asleep && this.#running !== null;
  }

  get services(): Services {
    if (!this.#running) throw new Error(`${this.name} has not started.`);
    return this.#running.services;
  }

  async start(database: Database): Promise<void> {
    const { clock } = this;
    const onError = (error: unknown): void => this.#report(error);
    const store = await Store.open({ location: { driver: database.driverFor(this) }, clock, maxGatherMs: 50, onError });
    await store.hints.start();
    await store.roster.join(this.name);
    const grants = new Grants("the key that the servers share", clock);
    const identity = await Identity.open(store, [OWNER_TOKEN], grants);
    const gateway = new Gateway({
      store,
      grants,
      clock,
      read: (...wanted) => readFollowed(services, ...wanted),
      onError,
    });
    const links = new RefereedLinks(this.#world, this, store);
    const metrics = { requests: { observe: () => {} } };
    const site = new Site("localhost", null);
    const fromEnvironment = { url: "http://localhost/v1", model: "never-asked" };
    const agents = new AgentSettings({ store, fromEnvironment, clock, onError });
    // Its own host never connects, so prompts to the demo and the model stay queued.
    const local = { id: this.name, name: this.name, key: `${this.name}'s key`, workspace: "/" };
    const hostsOptions = { store, agents, local, currentBuild: () => BUILD, clock, onError };
    const hosts = await Hosts.open(hostsOptions as Parameters<typeof Hosts.open>[0]);
    // Its sockets are not real, and never give their places back.
    const limits = { intake: new Intake(), socketLimit: { take: () => () => {} } };
    const parts = { store, identity, grants, gateway, links, agents, hosts, site, clock, metrics, onError };
    const services: Services = { ...parts, ...limits } as unknown as Services;
    this.#running = { services, app: createApp(services) };
  }

  override sleep(): void {
    super.sleep();
    this.froze.emit();
  }

  stop(gracefully: boolean): void {
    if (gracefully && !this.asleep) {
      void this.#running?.services.hosts.close();
      this.#running?.services.gateway.close();
    }
    this.alive = false;
    this.died.emit();
  }

  /** As through a proxy, which answers for a server that is down. */
  answer({ url, method, headers, body }: HttpRequest): Promise<HttpReply> {
    const app = this.ready && this.#running?.app;
    if (!app) return Promise.resolve(BAD_GATEWAY);
    const incoming = {
      headers: { host: url.host, authorization: headers.Authorization },
      iterator: () => [Buffer.from(body ?? "")],
    };
    return new Promise((resolve, reject) => {
      const stopWatching = this.died.add(() => resolve(BAD_GATEWAY));
      Promise.resolve(app.fetch(new Request(url, { method, headers }), { incoming }))
        .then(async (response) => resolve({ status: response.status, text: await response.text() }), reject)
        .finally(stopWatching);
    });
  }

  /** Who is behind a new socket, or null if it is refused. */
  upgrade(subprotocols: string[]): Promise<Principal | null> {
    return this.#upgrade("/ws", { "sec-websocket-protocol": subprotocols.join() });
  }

  /** What takes a host's new socket, or null if it is refused. */
  upgradeHost(key: string): Promise<Accept | null> {
    return this.#upgrade(HOST_SOCKET_PATH, { authorization: `Bearer ${key}` });
  }

  /** Gives what the real handler passes to the endpoint along with the socket. */
  #upgrade<Passed>(url: string, headers: Record<string, string>): Promise<Passed | null> {
    if (!this.ready) return Promise.resolve(null);
    return new Promise((resolve) => {
      const request = { url, headers: { host: "localhost", ...headers } };
      const connection = { on: () => {}, end: () => resolve(null) };
      const take = (...given: unknown[]): void => resolve(given[3] as Passed);
      const endpoint: Pick<WebSocketEndpoint, "upgrade" | "handOver"> = { upgrade: take, handOver: take };
      const handle = upgradeHandler(this.services, endpoint as WebSocketEndpoint);
      void handle(request as IncomingMessage, connection as unknown as Duplex, Buffer.alloc(0));
    });
  }

  #checkRegistrations(): void {
    const topics = this.#running?.services.gateway.topicCount ?? 0;
    const wanted = new Set([...this.followed].flatMap((conversations) => conversations())).size;
    if (topics > wanted)
      this.#world.scheduler.violate("nothing-left-registered", `${this.name} follows ${topics} topics for ${wanted}`);
  }

  /** A refusal or a lost connection is all that a server has any cause for. */
  #report(error: unknown): void {
    const cause = error instanceof RejoinError ? (error.cause ?? error) : error;
    const isRefusal = cause instanceof RejoinError && cause.code !== "internal_error";
    if (isRefusal || String(cause).includes("The connection was lost.")) return;
    this.#world.scheduler.violate("nothing-throws", `${this.name}: ${(cause as Error).stack}`);
  }
}
