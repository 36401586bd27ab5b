import type { Platform } from "../platform.ts";
import { StateMachine, type Stay } from "../state-machine.ts";
import { backoffMs, type Requester, requester } from "../timing.ts";

/** The tab that stored a prompt sends it. Another steps in after this long, in case that tab has closed. */
const STAND_BY_MS = 5000;

export interface SenderContext {
  platform: Platform;
  /** Deals with the first prompt of the queue, and says whether there was one to send. It throws if that failed. */
  sendFirst(request: Requester): Promise<boolean>;
  onChange(): void;
}

//  idle ──▶ waiting ◀──▶ sending ──▶ idle
type State = { name: "idle" | "waiting" | "sending" };

/** Decides when this tab sends one conversation's queue. */
export class Sender {
  /** Why the last try failed, until one succeeds. */
  error: Error | undefined;
  readonly #context: SenderContext;
  readonly #machine: StateMachine<State>;
  #failures = 0;

  constructor(context: SenderContext) {
    this.#context = context;
    this.#machine = new StateMachine<State>({ name: "idle" }, context.platform.clock, () => {});
  }

  standBy(): void {
    if (this.#machine.state.name === "idle") this.#wait(STAND_BY_MS);
  }

  send(): void {
    if (this.#machine.state.name !== "sending") this.restart();
  }

  /** A request in flight is made again, since it may be stuck on a link that has died. */
  restart(): void {
    this.#machine.enter({ name: "sending" }, (stay) => void this.#sendAll(stay));
  }

  stop(): void {
    this.#machine.enter({ name: "idle" });
  }

  async #sendAll(stay: Stay): Promise<void> {
    const outcome = await this.#context.sendFirst(requester(stay, this.#failures)).catch((error: Error) => error);
    if (stay.signal.aborted) return;
    const hasFailed = typeof outcome !== "boolean";
    this.error = hasFailed ? outcome : undefined;
    this.#failures = hasFailed ? this.#failures + 1 : 0;
    if (hasFailed) this.#wait(backoffMs(this.#failures, this.#context.platform.random));
    else if (outcome) this.restart();
    else this.stop();
    this.#context.onChange();
  }

  #wait(ms: number): void {
    this.#machine.enter({ name: "waiting" }, (stay) => stay.after(ms, () => this.restart()));
  }
}
