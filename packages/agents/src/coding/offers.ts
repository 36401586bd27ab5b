import { mkdir } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { callPatiently, nextOrAbort, type ServerLink } from "@rejoin/link";
import { type Offer, RejoinError } from "@rejoin/protocol";
import type { AgentProcess } from "./agent-process.ts";
import type { Program } from "./programs.ts";
import { type Machine, starterOf, unlessTooSlow } from "./starting.ts";

/** An agent announces its slash commands just after a session has begun, if at all. It is real time. */
const COMMANDS_PATIENCE_MS = 1500;

interface OffersOptions extends Machine {
  server: ServerLink;
  blankFolder: string;
}

/** Learns what each agent offers: its models, modes, other options and slash commands. */
export class Offers {
  readonly #options: OffersOptions;
  /** By agent, so that several who ask at once start it once. */
  readonly #asking = new Map<string, Promise<Offer>>();
  readonly #closed = new AbortController();

  constructor(options: OffersOptions) {
    this.#options = options;
  }

  /** Starts an agent only to ask it. */
  ask(program: Program): Promise<Offer> {
    const { id } = program;
    const asking = this.#asking.get(id) ?? this.#startAndAsk(program).finally(() => this.#asking.delete(id));
    this.#asking.set(id, asking);
    return asking.catch(({ message }: Error) => Promise.reject(new RejoinError("conflict", message)));
  }

  /** Tells the server what a conversation's agent offers, and of each change, for as long as the agent runs. */
  async report(conversationId: string, agent: AgentProcess, isUsual: boolean): Promise<void> {
    const { signal } = agent;
    let reported: Offer | undefined;
    while (!signal.aborted) {
      const { offer } = agent;
      const news = { conversationId, offer, isUsual: isUsual && !reported };
      if (isDeepStrictEqual(offer, reported)) await nextOrAbort(agent.offerChanged, signal);
      else await callPatiently(this.#options.server, "noteOffer", news, signal).catch(() => {});
      reported = offer;
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.allSettled(this.#asking.values());
  }

  /** The folder is empty, so it needs nobody's trust. The session is never prompted, so it has nothing to keep. */
  async #startAndAsk(program: Program): Promise<Offer> {
    const { blankFolder, clock } = this.#options;
    const { signal } = this.#closed;
    await mkdir(blankFolder, { recursive: true, mode: 0o700 });
    const start = await starterOf(program, blankFolder, this.#options);
    signal.throwIfAborted();
    const agent = start();
    const end = (): Promise<void> => agent.end();
    const begin = async (): Promise<void> => {
      await agent.initialize();
      await agent.begin();
      await agent.settleMode({});
    };
    signal.addEventListener("abort", end);
    try {
      await unlessTooSlow(begin(), agent, program, clock);
      const patience = AbortSignal.timeout(COMMANDS_PATIENCE_MS);
      while (agent.offer.commands.length === 0 && !patience.aborted) await nextOrAbort(agent.offerChanged, patience);
      return agent.offer;
    } finally {
      signal.removeEventListener("abort", end);
      await end();
    }
  }
}
