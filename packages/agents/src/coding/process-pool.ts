import type { Cancel, Clock } from "@rejoin/protocol";
import type { AgentProcess } from "./agent-process.ts";

/** An agent takes a few hundred MB, and some keep a terminal from opening their session. Resuming takes seconds. */
export const IDLE_MS = 10 * 60_000;

interface Held {
  agent: AgentProcess;
  /** Set while it is idle. */
  cancelShutdown?: Cancel;
}

/** At most one agent process for each conversation. */
export class ProcessPool {
  readonly #clock: Clock;
  readonly #onEnded: (conversationId: string) => void;
  readonly #held = new Map<string, Held>();
  /** Each resolves when the last in line for its conversation is done. */
  readonly #lines = new Map<string, Promise<void>>();
  #closed = false;

  constructor(clock: Clock, onEnded: (conversationId: string) => void) {
    this.#clock = clock;
    this.#onEnded = onEnded;
  }

  isInUse(conversationId: string): boolean {
    return this.#lines.has(conversationId);
  }

  find(conversationId: string): AgentProcess | undefined {
    const agent = this.#held.get(conversationId)?.agent;
    return agent?.isUsable ? agent : undefined;
  }

  /** Waits for whoever has the conversation, such as a stopped turn whose agent is still ending. */
  async take(conversationId: string): Promise<Cancel> {
    const before = this.#lines.get(conversationId);
    let done = (): void => {};
    const mine = new Promise<void>((resolve) => {
      done = resolve;
    });
    this.#lines.set(conversationId, mine);
    await before;
    this.#held.get(conversationId)?.cancelShutdown?.();
    return () => {
      if (this.#lines.get(conversationId) === mine) this.#lines.delete(conversationId);
      const held = this.#held.get(conversationId);
      if (held) held.cancelShutdown = this.#clock.after(IDLE_MS, () => void this.end(conversationId));
      done();
    };
  }

  /** Only for one who has taken the conversation. */
  async replace(conversationId: string, start: () => AgentProcess): Promise<AgentProcess> {
    await this.end(conversationId);
    if (this.#closed) throw new Error("The server is stopping.");
    const agent = start();
    this.#held.set(conversationId, { agent });
    // One that dies can leave children behind.
    void agent.closed.then(async () => {
      if (this.#held.get(conversationId)?.agent === agent) await this.end(conversationId);
    });
    return agent;
  }

  async end(conversationId: string): Promise<void> {
    const held = this.#held.get(conversationId);
    if (!held) return;
    await held.agent.end();
    held.cancelShutdown?.();
    if (this.#held.get(conversationId) !== held) return;
    this.#held.delete(conversationId);
    this.#onEnded(conversationId);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#held.keys()].map((id) => this.end(id)));
    // A turn whose agent has ended still has its transcript to back up.
    await Promise.all(this.#lines.values());
  }
}
