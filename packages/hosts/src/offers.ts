import type { Handlers, ServerCalls } from "@rejoin/link";
import { type Conversation, Offer, type OptionValues, RejoinError, withValues } from "@rejoin/protocol";
import type { HostRow } from "@rejoin/store";
import type { AgentSettings } from "@rejoin/turns";
import type { Parts } from "./parts.ts";

const NO_OFFER: Offer = { options: [], commands: [], takesImages: null };
export const offerPrefixOf = ({ id }: HostRow): string => `offer:${id}:`;
const settingOf = (host: HostRow, agentId: string): string => offerPrefixOf(host) + agentId;

/** What coding agents offer. It is stored, so that a person can choose while the agent is off or its machine is away. */
export class Offers {
  readonly #parts: Parts;
  readonly #agents: AgentSettings;

  constructor(parts: Parts, agents: AgentSettings) {
    this.#parts = parts;
    this.#agents = agents;
  }

  /** To a new conversation. */
  async usualOf(host: HostRow, agentId: string): Promise<Offer> {
    return Offer.default(NO_OFFER).parse(await this.#parts.store.settings.get(settingOf(host, agentId)));
  }

  async ask(host: HostRow, agentId: string): Promise<Offer> {
    const { store, switchboard, links } = this.#parts;
    const offer = await switchboard.call(host, "askOffer", { agentId, custom: await this.#agents.findCustom(agentId) });
    await store.settings.set(settingOf(host, agentId), offer);
    links.agentsChanged.emit();
    return offer;
  }

  /** With the values that its next turn will have. `live` is its running agent's. */
  async of(conversation: Conversation, live: Offer | undefined): Promise<Offer> {
    const { store, placing } = this.#parts;
    const { id, agent, source, options: chosen } = conversation;
    const offer =
      live ??
      (await store.offers.find(id)) ??
      (await this.usualOf(await placing.hostOf(conversation), agent ?? source?.agent ?? ""));
    return { ...offer, options: withValues(offer.options, chosen) };
  }

  /** A running turn follows its orders, and an agent that is off is told as it starts. An idle one may offer more or less now. */
  tellIdleAgent(conversation: Conversation): void {
    const { registry, switchboard, onError } = this.#parts;
    const host = registry.find(conversation.hostId);
    const input = { conversationId: conversation.id, action: "applyOptions" } as const;
    if (host && conversation.sessionId) switchboard.tryCall(host, "checkSession", input).catch(onError);
  }

  /** Only what the conversation's own agent has said is sure enough to refuse by. Its host checks the rest. */
  async assertOffered(conversationId: string, values: OptionValues): Promise<void> {
    const options = (await this.#parts.store.offers.find(conversationId))?.options;
    // Another model can bring other options.
    const model = options?.find(({ id, category }) => category === "model" && Object.hasOwn(values, id));
    for (const [id, value] of Object.entries(options ? values : {})) {
      if (model && id !== model.id) continue;
      const choices = options?.find((option) => option.id === id)?.choices.map((choice) => choice.value);
      if (!choices) throw new RejoinError("invalid_query", `options: the agent offers no "${id}"`);
      if (!choices.includes(value))
        throw new RejoinError("invalid_query", `options.${id}: must be one of ${choices.join(", ")}`);
    }
  }

  answersFor(host: HostRow): Pick<Handlers<ServerCalls>, "noteOffer"> {
    const { store, placing, links } = this.#parts;
    return {
      noteOffer: async ({ conversationId, offer, isUsual }) => {
        const { agent } = await placing.reach(host, conversationId);
        await store.offers.save(conversationId, offer);
        if (isUsual && agent) {
          // A folder can add commands of its own, which another lacks.
          const { commands } = await this.usualOf(host, agent);
          await store.settings.set(settingOf(host, agent), { ...offer, commands });
        }
        links.agentsChanged.emit();
      },
    };
  }
}
