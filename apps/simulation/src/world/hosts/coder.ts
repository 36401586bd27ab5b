import type { Api } from "@rejoin/client";
import { MAX_PAGE_ROWS, type Message, type Turn } from "@rejoin/protocol";
import type { World } from "../world.ts";
import { OPTIONS } from "./counting-agent.ts";

export const isUnfinished = ({ status }: Turn): boolean => status === "queued" || status === "running";

/** The owner, at work in one coding agent's conversation. Each request goes to either server, and can fail. */
export class Coder {
  readonly conversationId: string;
  /** The turns of the prompts that a server has accepted. */
  readonly promptedTurnIds = new Set<string>();
  /** Whether or not the Stop arrived. */
  readonly stoppedTurnIds = new Set<string>();
  readonly #world: World;
  readonly #api: Api;
  #promptCount = 0;

  constructor(world: World, api: Api, conversationId: string) {
    this.#world = world;
    this.#api = api;
    this.conversationId = conversationId;
  }

  async prompt(): Promise<void> {
    const id = `p${++this.#promptCount}`;
    await this.#releaseHeld(await this.readTurns());
    const { turnId } = await this.#api.call("prompt", { conversationId: this.conversationId, id, text: "Count." });
    this.promptedTurnIds.add(turnId);
  }

  async stop(): Promise<void> {
    const running = (await this.readTurns()).find(({ status }) => status === "running");
    if (!running) return;
    this.stoppedTurnIds.add(running.id);
    await this.#api.call("cancelTurn", { conversationId: this.conversationId, turnId: running.id });
  }

  async continue(): Promise<void> {
    const turn = (await this.readTurns()).findLast(({ status }) => status === "interrupted" || status === "cancelled");
    if (turn) await this.#api.call("continueTurn", { conversationId: this.conversationId, turnId: turn.id });
  }

  async answer(): Promise<void> {
    const waiting = (await this.readMessages()).find(({ data }) => data?.state === "waiting");
    if (!waiting) return;
    const optionId = OPTIONS[this.#world.random.pick([0, 1] as const)].id;
    await this.#api.call("answerPermission", { conversationId: this.conversationId, messageId: waiting.id, optionId });
  }

  /** Gives what the turns wait for, and says whether they have all ended. */
  async seeThrough(): Promise<boolean> {
    const turns = await this.readTurns();
    if (!turns.some(isUnfinished)) return true;
    await Promise.all([this.#releaseHeld(turns), this.answer()]);
    return false;
  }

  async readTurns(): Promise<Turn[]> {
    return (await this.#api.call("readTurns", { conversationId: this.conversationId, limit: MAX_PAGE_ROWS })).turns;
  }

  async readMessages(): Promise<Message[]> {
    const query = { conversationId: this.conversationId, limit: MAX_PAGE_ROWS };
    return (await this.#api.call("readMessages", query)).messages;
  }

  async #releaseHeld(turns: Turn[]): Promise<void> {
    const held = turns.find((turn) => turn.held);
    if (held) await this.#api.call("releaseTurn", { conversationId: this.conversationId, turnId: held.id });
  }
}
