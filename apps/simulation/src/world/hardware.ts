import { type Clock, Listeners } from "@rejoin/protocol";
import type { Server } from "./server.ts";
import { Sleeper } from "./sleeper.ts";
import type { World } from "./world.ts";

const HOUR_MS = 3_600_000;

/** A laptop or a phone: its clock, its sleep and its network. */
export class Hardware extends Sleeper {
  readonly name: string;
  readonly clock: Clock;
  readonly wakes = new Listeners();
  /** The most that one way takes. */
  readonly latencyMs: number;
  offline = false;
  /** Its network passes only plain HTTP. */
  blocksSockets = false;
  /** Requests to such paths fail, while the socket works. */
  failingPaths: RegExp | null = null;
  /** What becomes of the requests that carry prompts. A refusal is a proxy's own page. */
  promptTrouble: "lose their replies" | "come late" | "are refused" | null = null;
  /** Where its requests go, if not to any server. */
  requestsGoTo: Server | null = null;
  clockErrorMs: number;

  constructor(world: World, name: string) {
    const { scheduler, random } = world;
    super(scheduler);
    this.name = name;
    this.latencyMs = random.pick([10, 60, 250]);
    this.clockErrorMs = random.pick([0, -HOUR_MS, HOUR_MS]);
    this.clock = {
      now: () => scheduler.wallTime + this.clockErrorMs,
      after: (ms, callback) => this.after(ms, callback),
    };
  }

  /** As when the browser says that it is online or visible again. */
  signalWake(): void {
    this.whenAwake(() => this.wakes.emit());
  }
}
