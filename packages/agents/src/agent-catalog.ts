import { type Clock, ModelEndpoint, type ModelSettings, RejoinError } from "@rejoin/protocol";
import type { Settings } from "@rejoin/store";
import type { Agent } from "./agent.ts";
import type { CodingAgents } from "./coding/coding-agents.ts";
import { demoAgent } from "./demo-agent.ts";
import { modelAgent } from "./model/model-agent.ts";

const MODEL_SETTING = "model";

/** The agents on offer, and the model's settings. The model's key goes in here and never comes out. */
export class AgentCatalog {
  readonly #settings: Settings;
  readonly #clock: Clock;
  readonly #fromEnvironment: ModelEndpoint | null;
  readonly #coding: CodingAgents | undefined;

  constructor(settings: Settings, clock: Clock, fromEnvironment: ModelEndpoint | null, coding?: CodingAgents) {
    this.#coding = coding;
    this.#settings = settings;
    this.#clock = clock;
    this.#fromEnvironment = fromEnvironment;
  }

  /** Those that only talk, the best default first. */
  async list(): Promise<Agent[]> {
    const endpoint = await this.#endpoint();
    return [...(endpoint ? [modelAgent(endpoint, this.#clock)] : []), demoAgent(this.#clock)];
  }

  async find(id: string): Promise<Agent> {
    const agent = (await this.list()).find((candidate) => candidate.id === id) ?? (await this.#coding?.find(id));
    if (!agent) throw new RejoinError("invalid_query", `The agent "${id}" is not set up. See Settings.`);
    return agent;
  }

  async modelSettings(): Promise<ModelSettings> {
    const endpoint = await this.#endpoint();
    return {
      endpoint: endpoint && { url: endpoint.url, model: endpoint.model, hasKey: Boolean(endpoint.key) },
      fromEnvironment: this.#fromEnvironment !== null,
    };
  }

  /** A key that is left out is kept, but only for the same origin: it must not follow the URL to another host. */
  async setModel(endpoint: ModelEndpoint | null): Promise<void> {
    if (this.#fromEnvironment) throw new RejoinError("conflict", "The model is set by REJOIN_MODEL_URL.");
    if (!endpoint) return this.#settings.delete(MODEL_SETTING);
    const old = await this.#endpoint();
    const sameOrigin = old && new URL(old.url).origin === new URL(endpoint.url).origin;
    await this.#settings.set(MODEL_SETTING, { ...endpoint, key: endpoint.key ?? (sameOrigin ? old.key : undefined) });
  }

  async #endpoint(): Promise<ModelEndpoint | null> {
    return this.#fromEnvironment ?? ModelEndpoint.optional().parse(await this.#settings.get(MODEL_SETTING)) ?? null;
  }
}
