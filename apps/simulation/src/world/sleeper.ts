import type { Scheduler } from "./scheduler.ts";

/** A device or a process that can stand still, while whatever is meant for it waits. */
export class Sleeper {
  readonly #scheduler: Scheduler;
  readonly #held: (() => void)[] = [];
  #asleep = false;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  get asleep(): boolean {
    return this.#asleep;
  }

  whenAwake(happen: () => void): void {
    if (this.#asleep || this.#held.length > 0) this.#held.push(happen);
    else happen();
  }

  /** A timer that is cancelled while it waits for the wake never fires. */
  after(ms: number, callback: () => void): () => void {
    let cancelled = false;
    const cancel = this.#scheduler.after(ms, null, () => this.whenAwake(() => cancelled || callback()));
    return () => {
      cancelled = true;
      cancel();
    };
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
      if (this.#held.length > 0) this.#scheduler.after(0, null, next);
    };
    this.#scheduler.after(0, null, next);
  }
}
