import type { OrderedTurn } from "@rejoin/link";
import { Listeners } from "@rejoin/protocol";
import { Spool, type SpoolOptions } from "./spool.ts";
import { type RunContext, TurnRun } from "./turn-run.ts";

/** Makes the turns that run on this host match those that the server has leased to it. */
export class TurnRuns {
  /** The server has all of a turn, or wants no more. */
  readonly delivered = new Listeners();
  readonly #options: RunContext & SpoolOptions;
  /** By turn, until each is delivered. */
  readonly #runs = new Map<string, TurnRun>();
  #isQuitting = false;

  constructor(options: RunContext & SpoolOptions) {
    this.#options = options;
    for (const spool of Spool.recover(options)) this.#run(spool);
  }

  get isAnswering(): boolean {
    return [...this.#runs.values()].some(({ hasEnded }) => !hasEnded);
  }

  /** Some turn has ended, and the server does not know yet. */
  get owesEnding(): boolean {
    return [...this.#runs.values()].some(({ hasEnded }) => hasEnded);
  }

  obey(turns: OrderedTurn[]): void {
    for (const [turnId, run] of this.#runs) if (!turns.some((turn) => turn.turnId === turnId)) run.drop();
    for (const { conversationId, turnId, isBegun, isStopped, answers } of turns) {
      if (!this.#runs.has(turnId) && !this.#isQuitting) {
        const spool = Spool.begin({ conversationId, turnId }, this.#options);
        // A prompt is never given to an agent twice unless a person says so.
        if (isBegun) spool.end({ status: "interrupted", at: this.#options.clock.now() });
        this.#run(spool);
      }
      this.#runs.get(turnId)?.hear(answers);
      if (isStopped) this.#runs.get(turnId)?.stop();
    }
  }

  /** Resolves once the agents have stopped. Any ending that the server does not take now waits on disk. */
  async quit(): Promise<void> {
    this.#isQuitting = true;
    const runs = [...this.#runs.values()];
    for (const run of runs) run.interrupt();
    await Promise.all(runs.map(({ answered }) => answered));
  }

  #run(spool: Spool): void {
    const { turnId } = spool.key;
    const run = new TurnRun(spool, this.#options);
    this.#runs.set(turnId, run);
    void run.delivered.catch(this.#options.onError).then(() => {
      this.#runs.delete(turnId);
      this.delivered.emit();
    });
  }
}
