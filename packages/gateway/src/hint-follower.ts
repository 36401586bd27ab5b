import type { Hint } from "@rejoin/store";
import type { Topics } from "./topics.ts";

/** Follows up other processes' hints of commits, one read at a time. Hints that come meanwhile share the next. */
export class HintFollower {
  readonly #topics: Topics;
  readonly #onError: (error: unknown) => void;
  #waiting: Set<string> | "all" | null = null;
  #isReading = false;

  constructor(topics: Topics, onError: (error: unknown) => void) {
    this.#topics = topics;
    this.#onError = onError;
  }

  hear({ appended = [], changed = [] }: Hint): void {
    if (appended === "all" || changed === "all") this.#waiting = "all";
    else if (this.#waiting !== "all") {
      this.#waiting ??= new Set();
      for (const id of [...appended, ...changed]) this.#waiting.add(id);
    }
    if (!this.#isReading) void this.#read();
  }

  async #read(): Promise<void> {
    this.#isReading = true;
    for (let ids = this.#waiting; ids; ids = this.#waiting) {
      this.#waiting = null;
      await this.#topics.check(ids === "all" ? undefined : ids, true).catch(this.#onError);
    }
    this.#isReading = false;
  }
}
