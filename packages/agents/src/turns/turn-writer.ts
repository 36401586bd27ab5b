import { MAX_OPS_PER_WRITE, type Op } from "@rejoin/protocol";

/** Keeps one write in flight. What an agent says meanwhile goes into the next, so a slow commit never slows it. */
export class TurnWriter {
  readonly #commit: (ops: Op[], n: number) => Promise<void>;
  #waiting: Op[] = [];
  #committed = 0;
  #draining: Promise<void> | null = null;
  #failure: { error: unknown } | null = null;

  /** `n` numbers the writes from 1, so that `commit` can resend one safely. */
  constructor(commit: (ops: Op[], n: number) => Promise<void>) {
    this.#commit = commit;
  }

  /** Returns at once, unless the backlog is full. Throws if an earlier write failed for good. */
  async push(ops: Op[]): Promise<void> {
    if (this.#failure) throw this.#failure.error;
    if (ops.length === 0) return;
    this.#waiting.push(...ops);
    this.#draining ??= this.#drain();
    if (this.#waiting.length >= MAX_OPS_PER_WRITE) await this.flush();
  }

  async flush(): Promise<void> {
    await this.#draining;
    if (this.#failure) throw this.#failure.error;
  }

  async #drain(): Promise<void> {
    try {
      while (this.#waiting.length) await this.#commit(this.#waiting.splice(0), ++this.#committed);
    } catch (error) {
      this.#failure = { error };
    }
    this.#draining = null;
  }
}
