import { PRESET_IDS } from "@rejoin/link";
import { type AgentSummary, CustomAgent, isCodingAgent, RejoinError } from "@rejoin/protocol";
import type { Settings } from "@rejoin/store";
import pLimit from "p-limit";
import * as z from "zod";
import { Models, type ModelsOptions } from "./models/models.ts";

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
  readonly models: Models;
  readonly #settings: Settings;
  readonly #oneAtATime = pLimit(1);

  constructor(options: ModelsOptions) {
    this.models = new Models(options);
    this.#settings = options.store.settings;
  }

  /** Those that only talk, the best default first. */
  async listChatAgents(isOwner: boolean): Promise<AgentSummary[]> {
    const model = await this.models.agentFor(isOwner);
    return model ? [model, DEMO] : [DEMO];
  }

  async listCustom(): Promise<z.infer<typeof CustomAgents>> {
    return CustomAgents.parse(await this.#settings.get(CUSTOM_SETTING));
  }

  async findCustom(id: string | undefined): Promise<CustomAgent | null> {
    return (await this.listCustom()).find((agent) => agent.id === id) ?? null;
  }

  /** A preset that a machine lacks counts too. Its turn then fails, and says what to do. */
  async has(id: string): Promise<boolean> {
    if (id === DEMO.id || PRESET_IDS.some((preset) => preset === id)) return true;
    return (id === "model" ? await this.models.defaultChoice() : await this.findCustom(id)) !== null;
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
}
