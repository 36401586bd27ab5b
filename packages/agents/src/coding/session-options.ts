import * as acp from "@agentclientprotocol/sdk/unstable";
import { type AgentOption, isBinding, Listeners, type OptionValues } from "@rejoin/protocol";
import pLimit from "p-limit";
import * as z from "zod";
import type { AgentEvent } from "../agent.ts";
import { MODES_THAT_ASK_NOBODY, MODES_THAT_CHANGE_FILES } from "./modes.ts";

const MAX_OPTIONS = 30;
const MAX_CHOICES = 1000;
const MAX_DESCRIPTION_LENGTH = 300;

const Named = z.object({ name: z.string(), description: z.string().nullish() });
const Choice = Named.extend({ value: z.string().max(1000) });
const Choices = z.array(z.union([Choice, z.object({ options: z.array(Choice) }).transform(({ options }) => options)]));
const Select = z.object({
  id: z.string().max(200),
  name: z.string(),
  category: z.string().nullish(),
  currentValue: z.string().max(1000),
  options: Choices.transform((choices) => choices.flat()),
});
type Select = z.infer<typeof Select>;

/** Gemini CLI has these two lists in place of options. */
const Modes = z.object({ currentModeId: z.string(), availableModes: z.array(Named.extend({ id: z.string() })) });
const Models = z.object({
  currentModelId: z.string(),
  availableModels: z.array(Named.extend({ modelId: z.string() })),
});
const Reply = z
  .object({
    configOptions: z.array(Select.nullable().catch(null)).nullish().catch(null),
    modes: Modes.nullish().catch(null),
    models: Models.nullish().catch(null),
  })
  .catch({});

/** Makes a request of the agent, for its session. */
type Request = (method: string, params: object) => Promise<unknown>;

/** What a session lets a person choose, in whichever of the protocol's ways its agent says so. */
export class SessionOptions {
  readonly changed = new Listeners();
  readonly #request: Request;
  readonly #oneAtATime = pLimit(1);
  #configured: Select[] = [];
  /** With the name that the protocol has for setting each. */
  #listed: { select: Select; method: string; parameter: string }[] = [];
  /** As the server last had them. */
  #chosen: OptionValues = {};

  constructor(request: Request) {
    this.#request = request;
  }

  get all(): AgentOption[] {
    return this.#selects.slice(0, MAX_OPTIONS).map(toOption);
  }

  find(category: "model" | "mode"): AgentOption | undefined {
    return this.all.find((option) => option.category === category);
  }

  /** From the reply that opened the session. */
  open(reply: unknown): void {
    const { modes, models } = Reply.parse(reply);
    this.#listed = [];
    if (models) {
      const options = models.availableModels.map((model) => ({ ...model, value: model.modelId }));
      const select = { id: "model", name: "Model", category: "model", currentValue: models.currentModelId, options };
      this.#listed.push({ select, method: "session/set_model", parameter: "modelId" });
    }
    if (modes) {
      const options = modes.availableModes.map((mode) => ({ ...mode, value: mode.id }));
      const select = { id: "mode", name: "Mode", category: "mode", currentValue: modes.currentModeId, options };
      this.#listed.push({ select, method: acp.methods.agent.session.setMode, parameter: "modeId" });
    }
    this.#read(reply);
  }

  /** Gives the values that the agent has changed by itself, as when its plan is approved. */
  hear(update: acp.SessionUpdate): OptionValues | undefined {
    if (update.sessionUpdate !== "config_option_update" && update.sessionUpdate !== "current_mode_update") return;
    const before = new Map(this.#selects.map(({ id, currentValue }) => [id, currentValue]));
    const mode = this.#selects.find(({ category }) => category === "mode");
    if (mode && update.sessionUpdate === "current_mode_update") mode.currentValue = update.currentModeId;
    this.#read(update);
    const changed = this.#selects.filter(({ id, currentValue }) => (before.get(id) ?? currentValue) !== currentValue);
    if (changed.length === 0 || this.#oneAtATime.activeCount > 0) return;
    return Object.fromEntries(changed.map(({ id, currentValue }) => [id, currentValue]));
  }

  /** Before a prompt. It throws if the prompt would go to another model, or in another mode, than was chosen. */
  apply(chosen: OptionValues): Promise<AgentEvent[]> {
    this.#chosen = chosen;
    return this.#setAll(chosen, true);
  }

  /** During a turn. Only what is newly chosen is set, since the agent may have changed the rest since. */
  follow(chosen: OptionValues): Promise<AgentEvent[]> {
    const news = Object.entries(chosen).filter(([id, value]) => this.#chosen[id] !== value);
    this.#chosen = chosen;
    return this.#setAll(Object.fromEntries(news), false);
  }

  /** Some agents pass over a value that they do not know, so the reply is checked. */
  async set(id: string, value: string): Promise<void> {
    const valueNow = (): string | undefined => this.#selects.find((select) => select.id === id)?.currentValue;
    if (valueNow() === value) return;
    const listed = this.#listed.find(({ select }) => select.id === id && this.#selects.includes(select));
    if (listed) {
      await this.#request(listed.method, { [listed.parameter]: value });
      listed.select.currentValue = value;
      this.changed.emit();
    } else this.#read(await this.#request(acp.methods.agent.session.setConfigOption, { configId: id, value }));
    if (valueNow() !== value) throw new Error(`The agent kept "${valueNow()}".`);
  }

  #setAll(values: OptionValues, isBeforePrompt: boolean): Promise<AgentEvent[]> {
    return this.#oneAtATime(async () => {
      const events: AgentEvent[] = [];
      // The model decides which other options there are.
      const isModel = (id: string): number => Number(id === this.find("model")?.id);
      for (const [id, value] of Object.entries(values).sort(([a], [b]) => isModel(b) - isModel(a))) {
        const option = this.all.find((one) => one.id === id);
        if (!option && isBeforePrompt && (id === "model" || id === "mode"))
          throw new Error(`The prompt was not sent, since the agent has no ${id} to choose.`);
        if (!option) continue;
        await this.set(id, value).catch(({ message }: Error) => {
          const trouble = `${option.label} could not be set to "${value}". ${message}`;
          if (isBeforePrompt && isBinding(option)) throw new Error(`The prompt was not sent. ${trouble}`);
          const kept = this.all.find((one) => one.id === id)?.value ?? option.value;
          events.push({ type: "notice", text: trouble }, { type: "note", note: { options: { [id]: kept } } });
        });
      }
      return events;
    });
  }

  #read(reply: unknown): void {
    this.#configured = Reply.parse(reply).configOptions?.filter((select) => select !== null) ?? this.#configured;
    this.changed.emit();
  }

  get #selects(): Select[] {
    const isLacking = ({ category }: Select): boolean => this.#configured.every((one) => one.category !== category);
    return [...this.#configured, ...this.#listed.map(({ select }) => select).filter(isLacking)];
  }
}

function toOption({ id, name, category = null, currentValue, options }: Select): AgentOption {
  const choices = options.slice(0, MAX_CHOICES).map(({ value, name, description }) => ({
    value,
    label: name,
    ...(description && { description: description.slice(0, MAX_DESCRIPTION_LENGTH) }),
    ...(category === "mode" && MODES_THAT_ASK_NOBODY.includes(value) && { asksNobody: true }),
    ...(category === "mode" && MODES_THAT_CHANGE_FILES.includes(value) && { changesUnasked: true }),
  }));
  return { id, label: name, category, value: currentValue, choices };
}
