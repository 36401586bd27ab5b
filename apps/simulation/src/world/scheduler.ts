import { setImmediate } from "node:timers/promises";
import { type Cancel, Listeners } from "@rejoin/protocol";
import type { Invariant, Violation } from "../checks/invariants.ts";

const START = Date.UTC(2030, 0, 1);
/** Many times what a seed takes, so only a loop gets there. */
const MAX_EVENTS = 20_000;

interface Event {
  at: number;
  label: string | null;
  run(): unknown;
}

/** Releases one event at a time, and lets all that follows from it happen before the next. */
export class Scheduler {
  /** An event and its consequences are over. The invariants are checked now. */
  readonly settled = new Listeners();
  readonly trace: string[] = [];
  violation: Violation | null = null;
  /** What timers go by. */
  now = 0;
  /** Time that clocks show and timers never saw, which is how minutes of sleep cost no events. */
  skippedMs = 0;
  events = 0;
  readonly #queue: Event[] = [];

  get wallTime(): number {
    return START + this.now + this.skippedMs;
  }

  /** Events that fall due together keep their order. One with no label is left out of the trace. */
  after(ms: number, label: string | null, run: () => unknown): Cancel {
    const event = { at: this.now + Math.ceil(ms), label, run };
    this.#queue.splice(this.#queue.findLastIndex(({ at }) => at <= event.at) + 1, 0, event);
    return () => {
      const place = this.#queue.indexOf(event);
      if (place >= 0) this.#queue.splice(place, 1);
    };
  }

  note(line: string): void {
    this.trace.push(`${(this.now / 1000).toFixed(3).padStart(8)}  ${line}`);
  }

  /** Records, and does not throw: it is called from inside the product, which would catch that. */
  violate(invariant: Invariant, detail: string): void {
    if (this.violation) return;
    this.violation = { invariant, detail };
    this.note(`VIOLATED ${invariant}: ${detail}`);
  }

  /** Says whether `done` came true in time. */
  async runUntil(done: () => boolean, limitMs: number): Promise<boolean> {
    const end = this.now + limitMs;
    await this.#settle();
    while (!this.violation && !done()) {
      const [event] = this.#queue;
      if (!event || event.at > end) {
        this.now = end;
        return false;
      }
      this.#queue.shift();
      this.now = event.at;
      if (event.label) this.note(event.label);
      await event.run();
      await this.#settle();
      if (++this.events > MAX_EVENTS) this.violate("comes-to-rest", `${MAX_EVENTS} events were not enough`);
    }
    return !this.violation;
  }

  async runFor(ms: number): Promise<void> {
    await this.runUntil(() => false, ms);
  }

  /** Runs events until work that waits on them is over. */
  async finish<Result>(work: Promise<Result>): Promise<Result> {
    let over = false;
    const end = (): void => {
      over = true;
    };
    work.then(end, end);
    if (!(await this.runUntil(() => over, 60_000))) throw new Error("The simulation's own work did not finish.");
    return work;
  }

  /** Twice, since the store itself yields once to the event loop. */
  async #settle(): Promise<void> {
    await setImmediate();
    await setImmediate();
    this.settled.emit();
  }
}
