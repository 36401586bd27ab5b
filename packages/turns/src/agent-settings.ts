import { PRESET_IDS } from "@rejoin/link";
import {
  type AgentSummary,
  CustomAgent,
  isCodingAgent,
  ModelEndpoint,
  type ModelSettings,
  RejoinError,
} from "@rejoin/protocol";
import type { Settings } from "@rejoin/store";
import pLimit from "p-limit";
import * as z from "zod";

const MODEL_SETTING = "model";
const CUSTOM_SETTING = "customAgents";
const CustomAgents = z.array(CustomAgent.extend({ id: z.string() })).default([]);

const DEMO: AgentSummary = {
  id: "demo",
  label: "Scripted demo",
  description: "Not a model: it streams the same long answer, so that you can try to break it.",
  options: [],
};

/** The agents on offer: the model, the demo, the presets and the owner's own commands. */
export class AgentSettings {
  readonly #settings: Settings;
  readonly #fromEnvironment: ModelEndpoint | null;
  readonly #oneAtATime = pLimit(1);

  constructor(settings: Settings, fromEnvironment: ModelEndpoint | null) {
    this.#settings = settings;
    this.#fromEnvironment = fromEnvironment;
  }

  /** Those that only talk, the best default first. */
  async listChatAgents(): Promise<AgentSummary[]> {
    const endpoint = await this.modelEndpoint();
    if (!endpoint) return [DEMO];
    return [
      { id: "model", label: endpoint.model, description: `Answers from ${new URL(endpoint.url).host}.`, options: [] },
      DEMO,
    ];
  }

  async listCustom(): Promise<z.infer<typeof CustomAgents>> {
    return CustomAgents.parse(await this.#settings.get(CUSTOM_SETTING));
  }

  async findCustom(id: string | undefined): Promise<CustomAgent | null> {
    return (await this.listCustom()).find((agent) => agent.id === id) ?? null;
  }

  /** A preset that a machine lacks counts too. Its turn then fails, and says what to do. */
  async has(id: string): Promise<boolean> {
    if (PRESET_IDS.some((preset) => preset === id)) return true;
    const agents = isCodingAgent(id) ? await this.listCustom() : await this.listChatAgents();
    return agents.some((agent) => agent.id === id);
  }

  async assertHas(id: string): Promise<void> {
    if (!(await this.has(id))) throw new RejoinError("invalid_query", `The agent "${id}" is not set up. See Settings.`);
  }

  /** With null, it is removed. */
  async setCustom(id: string, agent: CustomAgent | null): Promise<void> {
    if (!isCodingAgent(id)) throw new RejoinError("conflict", `The name "${id}" is taken.`);
    await this.#oneAtATime(async () => {
      const others = (await this.listCustom()).filter((other) => other.id !== id);
      await this.#settings.set(CUSTOM_SETTING, agent ? [...others, { ...agent, id }] : others);
    });
  }

  async modelSettings(): Promise<ModelSettings> {
    const endpoint = await this.modelEndpoint();
    return {
      endpoint: endpoint && { url: endpoint.url, model: endpoint.model, hasKey: Boolean(endpoint.key) },
      fromEnvironment: this.#fromEnvironment !== null,
    };
  }

  /** A key that is left out is kept, but only for the same origin: it must not follow the URL to another site. */
  async setModel(endpoint: ModelEndpoint | null): Promise<void> {
    if (this.#fromEnvironment) throw new RejoinError("conflict", "The model is set by REJOIN_MODEL_URL.");
    if (!endpoint) return this.#settings.delete(MODEL_SETTING);
    const old = await this.modelEndpoint();
    const sameOrigin = old && new URL(old.url).origin === new URL(endpoint.url).origin;
    await this.#settings.set(MODEL_SETTING, { ...endpoint, key: endpoint.key ?? (sameOrigin ? old.key : undefined) });
  }

  /** With its key, which is for a local host alone. */
  async modelEndpoint(): Promise<ModelEndpoint | null> {
    return this.#fromEnvironment ?? ModelEndpoint.optional().parse(await this.#settings.get(MODEL_SETTING)) ?? null;
  }
}
