//  current ──▶ outdated ◀──▶ reading ──▶ current
//                 ▲             │ a star changes meanwhile
//                 └─ overtaken ◀┘
type State = "current" | "outdated" | "reading" | "overtaken";

/** Stars are no part of a subscription's changes, so a panel's are read again whenever any may have changed. */
export class Stars {
  readonly #read: () => Promise<boolean>;
  #state: State = "current";

  /** `read` gives false if the stars are still to be read. */
  constructor(read: () => Promise<boolean>) {
    this.#read = read;
  }

  markOutdated(): void {
    this.#state = this.#isReading ? "overtaken" : "outdated";
  }

  /** For a hydration that is about to read them itself. */
  markCurrent(): void {
    this.#state = this.#isReading ? "reading" : "current";
  }

  /** Nobody asked for this read, so a failure is not reported. The stars stay outdated until the next call. */
  async refresh(): Promise<void> {
    while (this.#state === "outdated") {
      this.#state = "reading";
      const wasRead = await this.#read();
      this.#state = wasRead && this.#state === "reading" ? "current" : "outdated";
      if (!wasRead) return;
    }
  }

  get #isReading(): boolean {
    return this.#state === "reading" || this.#state === "overtaken";
  }
}
