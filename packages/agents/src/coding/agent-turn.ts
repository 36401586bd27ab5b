import { PassThrough } from "node:stream";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { type Cancel, type Clock, Listeners } from "@rejoin/protocol";
import type { AgentEvent } from "../agent.ts";
import { EndingSigns } from "./ending-signs.ts";
import { askByForm } from "./forms.ts";
import { withinGrace } from "./grace.ts";
import type { SessionUpdates } from "./session-updates.ts";

/**
 * How many events may wait to be taken before the agent is made to wait too. An unprompted turn needs more room,
 * because nobody takes its events until the server has made a turn for them.
 */
const ROOM = { prompted: 16, unprompted: 10_000 };

//  unprompted ── a prompt takes it over ──▶ prompted
//      │ silence, or an end mark                │ the prompt's reply
//      └───────────────▶ over ◀─────────────────┘
type State = { name: "unprompted"; cancelQuietEnd?: Cancel } | { name: "prompted" } | { name: "over" };

/** What an agent says and asks in one turn, on its way to whoever runs that turn. */
export class AgentTurn {
  readonly updates: SessionUpdates;
  readonly ending: EndingSigns;
  /** There is room for more events again, or the turn is over. */
  readonly drained = new Listeners();
  /** Resolves once the turn is over. */
  readonly over: Promise<void>;
  readonly #events: PassThrough;
  /** Each withdraws a request that is waiting. */
  readonly #questions = new Set<Cancel>();
  /** Work whose events must be emitted before the stream ends. */
  readonly #included = new Set<Promise<unknown>>();
  #state: State;
  #onOver = (): void => {};

  constructor(kind: keyof typeof ROOM, label: string, updates: SessionUpdates) {
    this.#state = { name: kind };
    this.updates = updates;
    this.ending = new EndingSigns(label);
    this.#events = new PassThrough({ objectMode: true, highWaterMark: ROOM[kind] });
    for (const sign of ["drain", "close"]) this.#events.on(sign, () => this.drained.emit());
    this.over = new Promise((resolve) => {
      this.#onOver = resolve;
    });
  }

  get events(): AsyncIterable<AgentEvent> {
    return this.#events;
  }

  get isOver(): boolean {
    return this.#state.name === "over";
  }

  /** The agent began it by itself, so no reply will end it. */
  get isUnprompted(): boolean {
    return this.#state.name === "unprompted";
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
    const emitted = Promise.allSettled([work.then((events) => this.emit(events))]);
    this.#included.add(emitted);
    void emitted.then(() => this.#included.delete(emitted));
  }

  /** A prompt has been sent, and from now on only its reply ends the turn. */
  awaitReply(): void {
    this.#enter({ name: "prompted" });
  }

  /** Ends an unprompted turn after `ms` of silence, unless a question or a tool call is still open then. */
  endWhenQuiet(clock: Clock, ms: number): void {
    if (!this.isUnprompted) return;
    const cancelQuietEnd = clock.after(ms, () => {
      if (this.isAsking || this.updates.unfinished.length > 0) this.endWhenQuiet(clock, ms);
      else this.finish();
    });
    this.#enter({ name: "unprompted", cancelQuietEnd });
  }

  finish(): void {
    if (this.isOver) return;
    this.#enter({ name: "over" });
    this.withdrawQuestions();
    this.drained.emit();
    this.#onOver();
    void withinGrace(Promise.all(this.#included)).then(() => this.#events.end());
  }

  #enter(state: State): void {
    if (this.#state.name === "unprompted") this.#state.cancelQuietEnd?.();
    this.#state = state;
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
