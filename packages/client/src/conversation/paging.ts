import type { RejoinError } from "@rejoin/protocol";

//  idle ◀──▶ loading ──▶ failed ──▶ idle or loading
type State = { name: "idle" | "failed" } | { name: "loading"; ended: Promise<void> };

/** Lets one read of older or newer messages run at a time, and remembers how the last one ended. */
export class Paging {
  readonly #onChange: () => void;
  #state: State = { name: "idle" };
  #failures = 0;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get state(): State["name"] {
    return this.#state.name;
  }

  /** Resolves when the read that is under way has ended, however it ends. */
  get ended(): Promise<void> | undefined {
    return this.#state.name === "loading" ? this.#state.ended : undefined;
  }

  /** Does nothing while another read is under way. `read` is told how many in a row have failed. */
  start(read: (failures: number) => Promise<unknown>): void {
    if (this.state === "loading") return;
    const ended = read(this.#failures).then(
      () => this.#end("idle"),
      // A jump to a message that has gone is no failure of paging.
      ({ code }: RejoinError) => this.#end(code === "not_found" ? "idle" : "failed"),
    );
    this.#enter({ name: "loading", ended });
  }

  dismissFailure(): void {
    if (this.state === "failed") this.#enter({ name: "idle" });
  }

  #end(name: "idle" | "failed"): void {
    this.#failures = name === "failed" ? this.#failures + 1 : 0;
    this.#enter({ name });
  }

  #enter(state: State): void {
    this.#state = state;
    this.#onChange();
  }
}
