import { type Clock, pause } from "@rejoin/protocol";
import pLimit from "p-limit";
import type { Target } from "./importer.ts";

/** Between two reads of one file, so that a burst of writes is sent as one. */
const BREATHER_MS = 25;
const PATHS_AT_ONCE = 8;

/** Imports each changed path at once, and once more if it changed again meanwhile. */
export class ChangeQueue {
  readonly #working = new Map<string, { outdated: boolean; done?: Promise<void> }>();
  readonly #limit = pLimit(PATHS_AT_ONCE);
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #import: (target: Target) => Promise<void>;

  constructor(clock: Clock, signal: AbortSignal, importTarget: (target: Target) => Promise<void>) {
    this.#clock = clock;
    this.#signal = signal;
    this.#import = importTarget;
  }

  add(target: Target): void {
    const key = `${target.root.root.agent} ${target.path}`;
    const work = this.#working.get(key) ?? { outdated: true };
    work.outdated = true;
    this.#working.set(key, work);
    work.done ??= this.#drain(key, target, work);
  }

  async idle(): Promise<void> {
    await Promise.all([...this.#working.values()].map(({ done }) => done));
  }

  async #drain(key: string, target: Target, work: { outdated: boolean }): Promise<void> {
    while (work.outdated && !this.#signal.aborted) {
      await this.#limit(() => {
        work.outdated = false;
        return this.#import(target);
      });
      // With a signal of its own: thousands can be waiting, and each would add a listener to the shared one.
      if (work.outdated) await pause(this.#clock, BREATHER_MS, AbortSignal.any([this.#signal]));
    }
    this.#working.delete(key);
  }
}
