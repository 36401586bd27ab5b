import type { Database } from "./database.ts";
import { Server } from "./server.ts";
import type { World } from "./world.ts";

const RESTART_AFTER_FAILURE_MS = 500;

/** Two servers on one database, behind a balancer with no memory. */
export class Cluster {
  readonly servers: [Server, Server];
  readonly #world: World;
  readonly #database: Database;

  constructor(world: World, database: Database) {
    this.#world = world;
    this.#database = database;
    this.servers = [new Server(world, "east"), new Server(world, "west")];
  }

  async start(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.start(this.#database)));
  }

  /** One that is up, if any is. */
  pick(): Server {
    const { random } = this.#world;
    return random.pick(this.servers.filter(({ ready }) => ready)) ?? this.servers[0];
  }

  restart(old: Server, gracefully: boolean, downMs: number): void {
    if (!old.alive) return;
    old.stop(gracefully);
    this.#world.scheduler.after(downMs, `${old.name} starts`, () => {
      const server = new Server(this.#world, old.name);
      this.servers[this.servers.indexOf(old)] = server;
      server.start(this.#database).catch(() => this.restart(server, false, RESTART_AFTER_FAILURE_MS));
    });
  }
}
