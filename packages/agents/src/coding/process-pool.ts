import { nextOrAbort } from "@rejoin/link";
import { type Cancel, type Clock, Listeners } from "@rejoin/protocol";
import AsyncLock from "async-lock";
import type { AgentProcess } from "./agent-process.ts";

/** An agent takes a few hundred MB, and some keep a terminal from opening their session. Resuming takes seconds. */
export const IDLE_MS = 10 * 60_000;
/** How soon it is noticed that an agent's background work has ended. */
export const WORK_CHECK_MS = 30_000;

//  off ──▶ working ◀──▶ idle
//   ▲         │          │ with no background work: ten minutes pass, or another needs its room
//   └───── ending ◀──────┘
type State =
  | { name: "off" }
  | { name: "working"; agent: AgentProcess }
  | { name: "idle"; agent: AgentProcess; cancelTimer: Cancel }
  | { name: "ending"; ended: Promise<void> };

const OFF: State = { name: "off" };
const isSpare = (state: State): boolean => state.name === "idle" && !state.agent.hasBackgroundWork;

/** At most one agent process for each conversation, and at most `limit` in all. */
export class ProcessPool {
  readonly limit: number;
  /** An agent's process has ended, or its background work has. */
  readonly changed = new Listeners();
  readonly #clock: Clock;
  /** By conversation, for agents that are not off. The one that has been in its state longest comes first. */
  readonly #states = new Map<string, State>();
  /** By conversation. It is held from `take` until the conversation is given back. */
  readonly #lock = new AsyncLock();
  readonly #waitingForRoom = new Set<string>();
  readonly #moved = new Listeners();

  constructor(limit: number, clock: Clock) {
    this.limit = limit;
    this.#clock = clock;
  }

  get isAnyInUse(): boolean {
    return this.#lock.isBusy();
  }

  /** The conversations whose agents have work between turns. */
  get inBackground(): string[] {
    return [...this.#states].filter(([, state]) => state.name === "idle" && !isSpare(state)).map(([id]) => id);
  }

  isInUse(conversationId: string): boolean {
    return this.#lock.isBusy(conversationId);
  }

  find(conversationId: string): AgentProcess | undefined {
    const state = this.#stateOf(conversationId);
    return "agent" in state && state.agent.isUsable ? state.agent : undefined;
  }

  /** False if it would have to wait for another conversation's turn to end. */
  hasRoomFor(conversationId: string): boolean {
    const others = [...this.#states].filter(
      ([id, state]) => id !== conversationId && "agent" in state && !isSpare(state),
    );
    return others.length + this.#waitingForRoom.size < this.limit;
  }

  /**
   * Waits for whoever has the conversation, such as a stopped turn whose agent is still ending. Call the function that
   * it gives to hand the conversation back.
   */
  async take(conversationId: string): Promise<Cancel> {
    const unlock = await new Promise<() => void>((onLocked) => {
      void this.#lock.acquire(conversationId, (done) => onLocked(done));
    });
    const taken = this.#stateOf(conversationId);
    if (taken.name === "idle") this.#enter(conversationId, { name: "working", agent: taken.agent });
    return () => {
      const left = this.#stateOf(conversationId);
      if (left.name === "working") this.#rest(conversationId, left.agent);
      unlock();
      this.#moved.emit();
    };
  }

  /** Ends the conversation's agent, and starts another once there is room, first come first served. `take` it first. */
  async replace(conversationId: string, start: () => AgentProcess, signal: AbortSignal): Promise<AgentProcess> {
    this.#waitingForRoom.add(conversationId);
    try {
      await this.end(conversationId);
      while (!signal.aborted && !this.#makeRoomFor(conversationId)) await nextOrAbort(this.#moved, signal);
      signal.throwIfAborted();
      const agent = start();
      this.#enter(conversationId, { name: "working", agent });
      // One that dies can leave children behind.
      void agent.closed.then(async () => {
        const state = this.#stateOf(conversationId);
        if ("agent" in state && state.agent === agent) await this.end(conversationId);
      });
      return agent;
    } finally {
      this.#waitingForRoom.delete(conversationId);
      this.#moved.emit();
    }
  }

  async end(conversationId: string): Promise<void> {
    const state = this.#stateOf(conversationId);
    if (state.name === "off") return;
    if (state.name === "ending") return state.ended;
    const ended = state.agent.end().then(() => {
      this.#enter(conversationId, OFF);
      this.changed.emit();
    });
    this.#enter(conversationId, { name: "ending", ended });
    await ended;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#states.keys()].map((id) => this.end(id)));
    // A turn whose agent has ended still has its transcript to back up.
    while (this.isAnyInUse) await nextOrAbort(this.#moved, new AbortController().signal);
  }

  /** Says whether there is room now. If there is none, the agent that has been idle longest is shut down. */
  #makeRoomFor(conversationId: string): boolean {
    const [first] = this.#waitingForRoom;
    if (first !== conversationId) return false;
    if (this.#states.size < this.limit) return true;
    const [spare] = [...this.#states].find(([, state]) => isSpare(state)) ?? [];
    if (spare && ![...this.#states.values()].some(({ name }) => name === "ending")) void this.end(spare);
    return false;
  }

  #rest(conversationId: string, agent: AgentProcess): void {
    const hadWork = agent.hasBackgroundWork;
    const look = async (): Promise<void> => {
      if (!hadWork && !agent.hasBackgroundWork) return this.end(conversationId);
      await agent.commands.check();
      if (this.#stateOf(conversationId) !== state) return;
      this.#rest(conversationId, agent);
      if (!agent.hasBackgroundWork) this.changed.emit();
    };
    const state: State = {
      name: "idle",
      agent,
      cancelTimer: this.#clock.after(hadWork ? WORK_CHECK_MS : IDLE_MS, () => void look()),
    };
    this.#enter(conversationId, state);
  }

  #stateOf(conversationId: string): State {
    return this.#states.get(conversationId) ?? OFF;
  }

  #enter(conversationId: string, state: State): void {
    const left = this.#stateOf(conversationId);
    if (left.name === "idle") left.cancelTimer();
    this.#states.delete(conversationId);
    if (state.name !== "off") this.#states.set(conversationId, state);
    this.#moved.emit();
  }
}
