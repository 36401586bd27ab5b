import { type Clock, LEASE_MS, type Message, type Op, pause, RejoinError } from "@rejoin/protocol";
import { type Draft, demandsOf, type Store, type TurnRow } from "@rejoin/store";
import { type Agent, CutShort } from "../agent.ts";
import { AnswerOps } from "./answer-ops.ts";
import { readRequest } from "./history.ts";
import { permissionIn } from "./permissions.ts";
import type { Outcome } from "./queue.ts";
import { TurnWriter } from "./turn-writer.ts";

export const RETRY_MS = 1000;

export interface RunContext {
  store: Store;
  findAgent(id: string): Promise<Agent>;
  clock: Clock;
  /** This process's name on its leases. */
  holder: string;
}

/** One turn, for as long as this process holds its lease. */
export class TurnRun {
  readonly turnId: string;
  readonly #access: { conversationId: string; userId: null };
  readonly #context: RunContext;
  readonly #abort = new AbortController();
  readonly #ops: AnswerOps;

  constructor(conversationId: string, turnId: string, context: RunContext) {
    this.turnId = turnId;
    this.#access = { conversationId, userId: null };
    this.#context = context;
    this.#ops = new AnswerOps(turnId);
  }

  abort(): void {
    this.#abort.abort();
  }

  /** Passes a stored answer on to the agent that is waiting for it. */
  hear(message: Pick<Message, "id" | "kind" | "data">): void {
    const optionId = permissionIn(message)?.chosenOptionId;
    if (optionId === undefined) return;
    this.#ops.questions.get(message.id)?.(optionId);
    this.#ops.questions.delete(message.id);
  }

  /** Stores the agent's answer as it comes, and says how it ended. */
  async answer(agentId: string): Promise<Outcome> {
    const { store, findAgent } = this.#context;
    const { signal } = this.#abort;
    const { conversationId } = this.#access;
    const ops = this.#ops;
    const writer = new TurnWriter((batch, n) => this.persevere(() => this.#write(batch, n)));
    try {
      const agent = await this.persevere(() => findAgent(agentId));
      const request = await this.persevere(() => readRequest(store, { conversationId, turnId: this.turnId }));
      signal.throwIfAborted();
      try {
        for await (const event of agent.answer(request, signal)) await writer.push(ops.from(event));
      } finally {
        await writer.flush();
      }
      return { status: "completed", usage: ops.usage };
    } catch (error) {
      const status = error instanceof CutShort ? error.status : "failed";
      return { status, usage: ops.usage, error: (error as Error).message };
    }
  }

  /** Also how it learns of a Stop, or of an answer to a question, that came through another process. */
  async renewLease(): Promise<void> {
    const questionIds = [...this.#ops.questions.keys()];
    try {
      const questions = await this.#context.store.mutate({
        ...this.#access,
        needs: { turns: [this.turnId], messages: questionIds },
        apply: (draft) => {
          draft.lease(this.leasedTurn(draft), this.#context.holder, LEASE_MS);
          return questionIds.flatMap((id) => draft.message(id) ?? []);
        },
      });
      for (const question of questions) this.hear(question);
    } catch (error) {
      if (RejoinError.from(error).retryable) throw error;
      this.abort();
    }
  }

  /** The fence: a process that has lost a turn can write nothing more to it. */
  leasedTurn(draft: Draft): TurnRow {
    const turn = draft.turn(this.turnId);
    if (turn?.leaseHolder !== this.#context.holder) throw new RejoinError("conflict", "The turn has ended.");
    return turn;
  }

  /** Waits out a database that is away, until the run is aborted. */
  async persevere<Result>(attempt: () => Promise<Result>): Promise<Result> {
    const { signal } = this.#abort;
    for (;;) {
      if (signal.aborted) throw new RejoinError("conflict", "The turn has ended.");
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof RejoinError && error.retryable)) throw error;
        await pause(this.#context.clock, RETRY_MS, signal);
      }
    }
  }

  #write(ops: Op[], n: number): Promise<void> {
    // The colon keeps this id apart from any writer's.
    const producer = { id: `turn:${this.turnId}`, n };
    const { needs, bytes, messagesOnly } = demandsOf({ ops, producer });
    return this.#context.store.mutate({
      ...this.#access,
      needs: { ...needs, turns: [this.turnId] },
      bytes,
      messagesOnly,
      apply: (draft) => {
        this.leasedTurn(draft);
        if (draft.advanceProducer(producer)) for (const op of ops) draft.apply(op, "driver");
      },
    });
  }
}
