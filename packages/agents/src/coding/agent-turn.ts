import { PassThrough } from "node:stream";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { type Cancel, type Clock, Listeners } from "@rejoin/protocol";
import type { AgentEvent } from "../agent.ts";
import { Ending } from "./ending.ts";
import { askByForm } from "./forms.ts";
import { withinGrace } from "./process-tree.ts";
import type { SessionUpdates } from "./session-updates.ts";

/** Events that may wait to be taken, before the agent is made to wait too. An unprompted turn's wait for the server. */
const ROOM = { prompted: 16, unprompted: 10_000 };

/** What an agent says and asks in one turn, on its way to whoever runs that turn. */
export class AgentTurn {
  readonly updates: SessionUpdates;
  readonly ending: Ending;
  /** It has room for more events, or wants none. */
  readonly drained = new Listeners();
  /** Resolves once it takes no more. */
  readonly over: Promise<void>;
  isOver = false;
  readonly #events: PassThrough;
  /** Each withdraws a request that is waiting. */
  readonly #questions = new Set<Cancel>();
  #pending: Promise<unknown> = Promise.resolve();
  #cancelQuietEnd: Cancel | undefined;
  #onOver = (): void => {};

  constructor(kind: keyof typeof ROOM, label: string, updates: SessionUpdates) {
    this.updates = updates;
    this.ending = new Ending(label);
    this.#events = new PassThrough({ objectMode: true, highWaterMark: ROOM[kind] });
    for (const sign of ["drain", "close"]) this.#events.on(sign, () => this.drained.emit());
    this.over = new Promise((resolve) => {
      this.#onOver = resolve;
    });
  }

  get events(): AsyncIterable<AgentEvent> {
    return this.#events;
  }

  get isFull(): boolean {
    return !this.isOver && this.#events.writableNeedDrain;
  }

  get isAsking(): boolean {
    return this.#questions.size > 0;
  }

  emit(events: AgentEvent[]): void {
    if (!this.#events.writableEnded) for (const event of events) this.#events.write(event);
  }

  hear(update: acp.SessionUpdate): void {
    if (this.ending.admits(update)) this.emit(this.updates.read(update));
  }

  askPermission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionOutcome> {
    return this.#ask<acp.RequestPermissionOutcome>({ outcome: "cancelled" }, (reply) =>
      this.updates.ask(request, ({ optionId }) => reply({ outcome: "selected", optionId })),
    );
  }

  askByForm(request: acp.CreateElicitationRequest): Promise<acp.CreateElicitationResponse> {
    return this.#ask<acp.CreateElicitationResponse>({ action: "cancel" }, (reply) => [askByForm(request, reply)]);
  }

  withdrawQuestions(): void {
    for (const withdraw of this.#questions) withdraw();
  }

  /** The events that `work` gives belong to this turn, even if the agent ends it first. */
  include(work: Promise<AgentEvent[]>): void {
    const emitted = work.then((events) => this.emit(events));
    this.#pending = Promise.allSettled([this.#pending, emitted]);
  }

  /** For a turn that no reply will end. It goes on while a question or a call is open. With no time, it just goes on. */
  endWhenQuiet(clock: Clock, ms?: number): void {
    this.#cancelQuietEnd?.();
    if (ms === undefined || this.isOver) return;
    this.#cancelQuietEnd = clock.after(ms, () => {
      if (this.isAsking || this.updates.unfinished.length > 0) this.endWhenQuiet(clock, ms);
      else this.finish();
    });
  }

  finish(): void {
    if (this.isOver) return;
    this.isOver = true;
    this.#cancelQuietEnd?.();
    this.withdrawQuestions();
    this.drained.emit();
    this.#onOver();
    void withinGrace(this.#pending).then(() => this.#events.end());
  }

  #ask<Reply>(ifWithdrawn: Reply, show: (reply: (reply: Reply) => void) => AgentEvent[]): Promise<Reply> {
    return new Promise((resolve) => {
      const reply = (given: Reply): void => {
        this.#questions.delete(withdraw);
        resolve(given);
      };
      const withdraw = (): void => reply(ifWithdrawn);
      this.#questions.add(withdraw);
      this.emit(show(reply));
    });
  }
}
