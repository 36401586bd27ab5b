import { type Agent, type AgentEvent, CutShort, LimitReached, type TurnControls } from "@rejoin/agents";
import {
  callPatiently,
  type Ending,
  nextOrAbort,
  type OrderedTurn,
  type ServerLink,
  type ServerReply,
} from "@rejoin/link";
import {
  type Clock,
  Listeners,
  MAX_OPS_PER_WRITE,
  MAX_TURN_ERROR_LENGTH,
  RejoinError,
  type UsageLimit,
} from "@rejoin/protocol";
import pLimit from "p-limit";
import { AnswerOps } from "./answer-ops.ts";
import type { Courier, Errand } from "./courier.ts";
import type { Spool } from "./spool.ts";

/**
 * How often a waiting turn checks that the server still has its question, which a restore of the database can take
 * away.
 */
export const QUESTION_CHECK_MS = 15_000;
/** No plan has a longer window, so a later reset is a provider's mistake. */
const MAX_RESET_MS = 366 * 24 * 60 * 60_000;

export interface RunContext {
  server: ServerLink;
  findAgent(begun: ServerReply<"beginTurn">): Promise<Agent>;
  clock: Clock;
}

/** One turn on its host. The agent fills the spool and the server empties it, and neither waits for the other until it is full. */
export class TurnRun {
  /** Resolves once the server has the whole turn, or wants no more of it. */
  readonly delivered: Promise<void>;
  /** Resolves once its agent has stopped. */
  readonly answered: Promise<void>;
  readonly #spool: Spool;
  readonly #courier: Courier;
  readonly #context: RunContext;
  readonly #ops: AnswerOps;
  readonly #spoolChanged = new Listeners();
  readonly #stopAgent = new AbortController();
  readonly #stopDelivery = new AbortController();
  /** The queued prompts that are on their way into this turn, or have gone into it. */
  readonly #steerIds = new Set<string>();
  readonly #steerInOrder = pLimit(1);
  #order: OrderedTurn | undefined;
  #controls: TurnControls | undefined;

  /** A spool that has its ending already is only delivered. */
  constructor(spool: Spool, courier: Courier, context: RunContext) {
    this.#spool = spool;
    this.#courier = courier;
    this.#context = context;
    this.#ops = new AnswerOps(spool.key.turnId);
    this.answered = spool.ending ? Promise.resolve() : this.#answer();
    this.delivered = this.#deliver().finally(() => {
      this.#stopAgent.abort();
      spool.remove();
    });
  }

  get hasEnded(): boolean {
    return this.#spool.ending !== undefined;
  }

  /**
   * Passes the person's answers, options, steering and Stop on to the agent. A stopped turn is still delivered whole.
   */
  obey(order: OrderedTurn): void {
    this.#order = order;
    for (const [id, answer] of Object.entries(order.answers)) {
      const reply = this.#ops.questions.get(id);
      this.#ops.questions.delete(id);
      // Nothing may be set going after a Stop, not even by an answer that was given before it.
      if (!order.isStopped) reply?.(answer);
      else if (reply) this.#add({ type: "notice", text: "The agent was stopped before it was given that answer." });
    }
    if (order.isStopped) this.#stopAgent.abort();
    if (!this.#controls || this.#stopAgent.signal.aborted) return;
    this.#controls.choose(order.options);
    for (const steerId of order.steerIds) if (!this.#steerIds.has(steerId)) this.#steer(this.#controls, steerId);
  }

  /** Its host is quitting. */
  interrupt(): void {
    this.#end({ status: "interrupted" });
    this.#stopAgent.abort();
  }

  /** The server wants no more of it. */
  drop(): void {
    this.#stopAgent.abort();
    this.#stopDelivery.abort();
  }

  async #answer(): Promise<void> {
    const { server, findAgent, clock } = this.#context;
    const { signal } = this.#stopAgent;
    const spool = this.#spool;
    try {
      const begun = await server.persevere(() => server.call("beginTurn", { ...spool.key, now: clock.now() }), signal);
      const agent = await findAgent(begun);
      signal.throwIfAborted();
      for await (const event of agent(begun.request, signal)) {
        if (event.type === "controls") {
          this.#controls = event;
          if (this.#order) this.obey(this.#order);
        }
        this.#add(event);
        while (spool.isFull && !signal.aborted) await nextOrAbort(this.#spoolChanged, signal);
      }
      this.#end({ status: "completed" });
    } catch (error) {
      if (error instanceof LimitReached) this.#add({ type: "note", note: { limit: limitOf(error, clock.now()) } });
      this.#end({ status: error instanceof CutShort ? error.status : "failed", error: (error as Error).message });
    }
  }

  #add(event: AgentEvent): void {
    for (const op of this.#ops.from(event)) this.#spool.add(op);
    this.#spoolChanged.emit();
  }

  /** A prompt that does not get into this turn stays queued, and so starts the next. */
  #steer(controls: TurnControls, steerId: string): void {
    const { server } = this.#context;
    const { signal } = this.#stopAgent;
    this.#steerIds.add(steerId);
    this.#steerInOrder(async () => {
      const prompt = await callPatiently(server, "readSteer", { ...this.#spool.key, steerId }, signal);
      await controls.steer(steerId, prompt);
    }).catch(() => {});
  }

  #end({ status, error }: Pick<Ending, "status" | "error">): void {
    const at = this.#context.clock.now();
    this.#spool.end({ status, error: error?.slice(0, MAX_TURN_ERROR_LENGTH), usage: this.#ops.usage, at });
    this.#spoolChanged.emit();
  }

  async #deliver(): Promise<void> {
    const { server, clock } = this.#context;
    const { signal } = this.#stopDelivery;
    const spool = this.#spool;
    const onAcknowledged = (): void => this.#spoolChanged.emit();
    const errand: Errand = { spool, maxOps: MAX_OPS_PER_WRITE, signal, onAcknowledged };
    let hasGivenUp = false;
    while (!signal.aborted) {
      if (spool.isEmpty && (await this.#untilNews(signal))) continue;
      try {
        if (await server.persevere(() => this.#courier.deliver(errand), signal)) return;
      } catch (thrown) {
        const { code, reason, message } = RejoinError.from(thrown);
        if (signal.aborted || hasGivenUp || reason === "ended" || code === "not_found") return;
        // A write is refused whole, so its ops go again one by one, and all before the one at fault are kept.
        if (errand.maxOps > 1) {
          errand.maxOps = 1;
          continue;
        }
        hasGivenUp = true;
        spool.giveUp({ status: "failed", error: message, at: clock.now() });
        this.#stopAgent.abort();
      }
    }
  }

  /**
   * Waits for the spool to change. It gives false instead once the agent has waited long for an answer, and the caller
   * then makes an empty write, which shows whether the server still has the question.
   */
  async #untilNews(signal: AbortSignal): Promise<boolean> {
    let hasNews = true;
    const check = (): void => {
      hasNews = false;
      this.#spoolChanged.emit();
    };
    const cancel = this.#ops.questions.size > 0 ? this.#context.clock.after(QUESTION_CHECK_MS, check) : undefined;
    await nextOrAbort(this.#spoolChanged, signal);
    cancel?.();
    return hasNews;
  }
}

function limitOf({ resetsAt }: LimitReached, now: number): UsageLimit {
  return {
    resetsAt: resetsAt && resetsAt > 0 && resetsAt < now + MAX_RESET_MS ? new Date(resetsAt).toISOString() : null,
  };
}
