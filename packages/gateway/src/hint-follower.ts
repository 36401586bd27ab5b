import { coalesced, type Hint } from "@rejoin/store";
import type { Topics } from "./topics.ts";

/** Follows up other processes' hints of commits, one read at a time. Hints that come meanwhile share the next. */
export class HintFollower {
  readonly #topics: Topics;
  readonly #onError: (error: unknown) => void;
  /** The conversations that have been named since the last read began. */
  #waiting: Set<string> | "all" = new Set();
  readonly #readWaiting = coalesced(() => {
    const ids = this.#waiting;
    this.#waiting = new Set();
    return this.#topics.check(ids === "all" ? undefined : ids, true).catch(this.#onError);
  });

  constructor(topics: Topics, onError: (error: unknown) => void) {
    this.#topics = topics;
    this.#onError = onError;
  }

  hear({ appended = [], changed = [] }: Hint): void {
    if (appended === "all" || changed === "all") this.#waiting = "all";
    else if (this.#waiting !== "all") for (const id of [...appended, ...changed]) this.#waiting.add(id);
    void this.#readWaiting();
  }
}
