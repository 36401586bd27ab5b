import type { OrderedTurn } from "@rejoin/link";
import { Listeners, newId, RejoinError } from "@rejoin/protocol";
import { Courier, type CourierOptions } from "./courier.ts";
import { Spool, type SpoolOptions } from "./spool.ts";
import { type RunContext, TurnRun } from "./turn-run.ts";

/** An agent can stamp a line of its transcript a little before its words are heard. */
const FIRST_WORD_SLACK_MS = 1000;

/** Makes the turns that run on this host match those that the server has leased to it. */
export class TurnRuns {
  /** The server has heard that a turn has begun, has all of one, or wants no more. */
  readonly delivered = new Listeners();
  readonly #options: RunContext & SpoolOptions;
  readonly #courier: Courier;
  /** By turn, until each is delivered. */
  readonly #runs = new Map<string, TurnRun>();
  #opening = 0;
  #isQuitting = false;

  constructor(options: RunContext & SpoolOptions & CourierOptions) {
    this.#options = options;
    this.#courier = new Courier(options);
    for (const spool of Spool.recover(options)) this.#run(spool);
  }

  get isAnswering(): boolean {
    return [...this.#runs.values()].some(({ hasEnded }) => !hasEnded);
  }

  /** Some turn has ended, and the server does not know yet. */
  get owesEnding(): boolean {
    return [...this.#runs.values()].some(({ hasEnded }) => hasEnded);
  }

  /** The server does not yet know that some turn has begun, or has ended. */
  get owesNews(): boolean {
    return this.#opening > 0 || this.owesEnding;
  }

  /** Asks for a turn for what an agent has begun to say by itself. It then comes in the orders, as any other does. */
  async open(conversationId: string, signal: AbortSignal): Promise<void> {
    const { server, clock, onError } = this.#options;
    const turn = { conversationId, turnId: newId(), since: clock.now() - FIRST_WORD_SLACK_MS };
    this.#opening++;
    await server
      .persevere(() => server.call("openTurn", { ...turn, now: clock.now() }), signal)
      .catch((error) => signal.aborted || RejoinError.from(error).code === "not_found" || onError(error));
    this.#opening--;
    this.delivered.emit();
  }

  obey(turns: OrderedTurn[]): void {
    for (const [turnId, run] of this.#runs) if (!turns.some((turn) => turn.turnId === turnId)) run.drop();
    for (const order of turns) {
      const { conversationId, turnId, isBegun } = order;
      if (!this.#runs.has(turnId) && !this.#isQuitting) {
        const spool = Spool.begin({ conversationId, turnId }, this.#options);
        // A prompt is never given to an agent twice unless a person says so.
        if (isBegun) spool.end({ status: "interrupted", at: this.#options.clock.now() });
        this.#run(spool);
      }
      this.#runs.get(turnId)?.obey(order);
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
    const run = new TurnRun(spool, this.#courier, this.#options);
    this.#runs.set(turnId, run);
    void run.delivered.catch(this.#options.onError).then(() => {
      this.#runs.delete(turnId);
      this.delivered.emit();
    });
  }
}
