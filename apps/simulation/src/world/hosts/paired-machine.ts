import { mkdtempSync, readdirSync, rmSync, statSync, truncateSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AgentLog } from "../../checks/agent-log.ts";
import type { Cluster } from "../cluster.ts";
import { HOST_NAME } from "../fixtures.ts";
import { Hardware } from "../hardware.ts";
import type { World } from "../world.ts";
import { HostProcess } from "./host-process.ts";

/** Another machine, whose disk outlives each of its hosts. */
export class PairedMachine {
  readonly hardware: Hardware;
  readonly log: AgentLog;
  /** Null while no host runs. */
  host: HostProcess | null = null;
  readonly #world: World;
  readonly #cluster: Cluster;
  /** A real one. A spool's reads and writes are synchronous, so they keep to the seed. */
  readonly #spoolFolder = mkdtempSync(join(tmpdir(), "rejoin-simulation-"));

  constructor(world: World, cluster: Cluster) {
    this.#world = world;
    this.#cluster = cluster;
    this.hardware = new Hardware(world, HOST_NAME);
    this.log = new AgentLog(world);
  }

  get spoolFiles(): string[] {
    return readdirSync(this.#spoolFolder)
      .sort()
      .map((name) => join(this.#spoolFolder, name));
  }

  start(): void {
    const { hardware, log } = this;
    const [world, cluster, spoolFolder] = [this.#world, this.#cluster, this.#spoolFolder];
    this.host = new HostProcess({ world, cluster, hardware, log, spoolFolder });
  }

  /** A power cut tells the server nothing, and can take any amount from the end of each spool. */
  kill(isPowerCut: boolean): void {
    const { random } = this.#world;
    if (isPowerCut) this.host?.socket?.wire.silence();
    this.host?.kill();
    this.host = null;
    this.log.hostDied(isPowerCut);
    const now = new Date(this.hardware.clock.now());
    for (const file of this.spoolFiles) {
      if (isPowerCut) truncateSync(file, random.chance(0.3) ? 0 : random.between(0, statSync(file).size));
      // The next host takes this for the time of the turn's end, and it would otherwise be a real time.
      utimesSync(file, now, now);
    }
  }

  remove(): void {
    rmSync(this.#spoolFolder, { recursive: true });
  }
}
