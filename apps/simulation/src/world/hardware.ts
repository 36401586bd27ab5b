import { type Clock, Listeners } from "@rejoin/protocol";
import type { Server } from "./server.ts";
import type { World } from "./world.ts";

const HOUR_MS = 3_600_000;

/** A laptop or a phone: its clock, its sleep and its network. */
export class Hardware {
  readonly name: string;
  readonly clock: Clock;
  readonly wakes = new Listeners();
  /** The most that one way takes. */
  readonly latencyMs: number;
  offline = false;
  /** Requests to such paths fail, while the socket works. */
  failingPaths: RegExp | null = null;
  /** What becomes of the requests that carry prompts. A refusal is a proxy's own page. */
  promptTrouble: "lose their replies" | "come late" | "are refused" | null = null;
  /** Where its requests go, if not to any server. */
  requestsGoTo: Server | null = null;
  clockErrorMs: number;
  readonly #world: World;
  #asleep = false;
  readonly #held: (() => void)[] = [];

  constructor(world: World, name: string) {
    const { scheduler, random } = world;
    this.#world = world;
    this.name = name;
    this.latencyMs = random.pick([10, 60, 250]);
    this.clockErrorMs = random.pick([0, -HOUR_MS, HOUR_MS]);
    this.clock = {
      now: () => scheduler.wallTime + this.clockErrorMs,
      after: (ms, callback) => {
        let cancelled = false;
        const cancel = scheduler.after(ms, null, () => this.whenAwake(() => cancelled || callback()));
        return () => {
          cancelled = true;
          cancel();
        };
      },
    };
  }

  get asleep(): boolean {
    return this.#asleep;
  }

  whenAwake(happen: () => void): void {
    if (this.#asleep || this.#held.length > 0) this.#held.push(happen);
    else happen();
  }

  /** As when the browser says that it is online or visible again. */
  signalWake(): void {
    this.whenAwake(() => this.wakes.emit());
  }

  sleep(): void {
    this.#asleep = true;
  }

  /** What fell due meanwhile happens now, in order, each as an event of its own. */
  wake(): void {
    this.#asleep = false;
    const next = (): void => {
      if (this.#asleep) return;
      this.#held.shift()?.();
      if (this.#held.length > 0) this.#world.scheduler.after(0, null, next);
    };
    this.#world.scheduler.after(0, null, next);
  }
}
