import type { ChosenModel } from "@rejoin/link";
import {
  type AgentSummary,
  EndpointDetails,
  type EndpointSummary,
  ignoreNotFound,
  Listeners,
  type ModelEndpoint,
  type ModelSettings,
  type OptionValues,
  RejoinError,
  type RouteReply,
} from "@rejoin/protocol";
import type { Changeset, Store } from "@rejoin/store";
import pLimit from "p-limit";
import { ENVIRONMENT_ID, Endpoints, FIRST_ID, keyFor } from "./endpoints.ts";
import { fetchModels } from "./fetch-models.ts";
import { Listings, type ListingsOptions, toShow } from "./listings.ts";
import { choiceOf, modelAgentOf, type Offered, parseChoice } from "./model-choice.ts";

/** Conversations that are given their model at once, so that live chats do not wait behind thousands. */
const FIXED_AT_ONCE = 50;

export interface ModelsOptions extends ListingsOptions {
  store: Store;
  fromEnvironment: ModelEndpoint | null;
}

/** Gives the conversation's choice, which is `fallback` from now on if it had none. */
export function fixChoice(changeset: Changeset, fallback: string): string {
  const model = changeset.conversation.options?.model ?? fallback;
  changeset.chooseOptions({ model });
  return model;
}

/** The models of plain chats: which there are, who may choose them, and where a conversation's turn goes. */
export class Models {
  readonly changed = new Listeners();
  readonly #options: ModelsOptions;
  readonly #endpoints: Endpoints;
  readonly #listings: Listings;
  readonly #oneAtATime = pLimit(1);

  constructor(options: ModelsOptions) {
    this.#options = options;
    this.#endpoints = new Endpoints(options.store.settings, options.fromEnvironment);
    this.#listings = new Listings(options.store.settings, options);
    this.#listings.changed.add(() => this.changed.emit());
  }

  /** Null if there is no endpoint. */
  async defaultChoice(): Promise<string | null> {
    const [first] = await this.#endpoints.list();
    return first ? choiceOf(first) : null;
  }

  /** The owner pays for what other users choose. So they get the default model, and only the lists that are shared. */
  async agentFor(isOwner: boolean): Promise<AgentSummary | null> {
    const offered: Offered[] = [];
    for (const endpoint of await this.#endpoints.list()) {
      // The environment overrides what was saved for the same site.
      if (offered.some((earlier) => earlier.endpoint.site === endpoint.site)) continue;
      const mayChoose = isOwner || endpoint.shared;
      const listed = mayChoose ? (await this.#listings.readAndRenew(endpoint)).models : null;
      if (mayChoose || offered.length === 0)
        offered.push({ endpoint, models: [...new Set([endpoint.model, ...(listed ?? [])])] });
    }
    return modelAgentOf(offered);
  }

  /** A conversation may always keep its `current` choice. */
  async assertOffered({ model, ...others }: OptionValues, isOwner: boolean, current?: string): Promise<void> {
    const [unknown] = Object.keys(others);
    if (unknown !== undefined) throw new RejoinError("invalid_query", `A plain chat has no option "${unknown}".`);
    if (model === undefined || model === current) return;
    const [option] = (await this.agentFor(isOwner))?.options ?? [];
    if (!option?.choices.some(({ value }) => value === model))
      throw new RejoinError("invalid_query", `The model "${model}" is not on offer. Choose another.`);
  }

  /** With its key, which is for a local host alone. */
  async resolve(choice: string): Promise<ChosenModel> {
    const { site, model } = parseChoice(choice);
    const endpoint = (await this.#endpoints.list()).find((one) => one.site === site);
    const gone = (why: string): RejoinError => new RejoinError("conflict", `${why} Choose another model, then retry.`);
    if (!endpoint) throw gone(`This chat uses ${model} at ${site}, and that endpoint has been removed.`);
    // Some servers answer with whichever model they have, whatever they are asked for.
    if (model !== endpoint.model && (await this.#listings.read(endpoint)).withdrawn.includes(model)) {
      this.#listings.renew(endpoint);
      throw gone(`This chat uses ${model}, which ${endpoint.name || site} no longer lists.`);
    }
    return { url: endpoint.url, key: endpoint.key, model, systemPrompt: endpoint.systemPrompt || undefined };
  }

  async listEndpoints(): Promise<EndpointSummary[]> {
    const summaries = (await this.#endpoints.list()).map(async (endpoint) => {
      const { id, name, url, model, key, systemPrompt, shared } = endpoint;
      const { models, error: listingError } = await this.#listings.readAndRenew(endpoint);
      const fromEnvironment = id === ENVIRONMENT_ID;
      return {
        id,
        name,
        url,
        model,
        hasKey: Boolean(key),
        systemPrompt,
        shared,
        fromEnvironment,
        models,
        listingError,
      };
    });
    return Promise.all(summaries);
  }

  /** Saves nothing. */
  async probe(id: string, place: Omit<ModelEndpoint, "model">): Promise<RouteReply<"probeModels">> {
    const key = keyFor(place, await this.#endpoints.find(id));
    const fetched = await fetchModels({ url: place.url, key }, this.#options.clock);
    if ("error" in fetched) return { models: [], listingError: fetched.error };
    return { models: toShow(fetched.models), listingError: null };
  }

  put(id: string, fields: ModelEndpoint & EndpointDetails): Promise<void> {
    return this.#change(() => this.#put(id, fields));
  }

  remove(id: string): Promise<void> {
    return this.#change(() => this.#remove(id));
  }

  makeDefault(id: string): Promise<void> {
    return this.#change(() => this.#endpoints.makeDefault(id));
  }

  async describeDefault(): Promise<ModelSettings> {
    const [first] = await this.#endpoints.list();
    return {
      endpoint: first ? { url: first.url, model: first.model, hasKey: Boolean(first.key) } : null,
      fromEnvironment: first?.id === ENVIRONMENT_ID,
    };
  }

  /** Changes the default endpoint, which keeps its details, or with null removes it. */
  setDefault(endpoint: ModelEndpoint | null): Promise<void> {
    return this.#change(async () => {
      this.#endpoints.assertDefaultMayChange();
      const [old] = await this.#endpoints.list();
      if (endpoint) await this.#put(old?.id ?? FIRST_ID, { ...EndpointDetails.parse(old ?? {}), ...endpoint });
      else if (old) await this.#remove(old.id);
    });
  }

  close(): void {
    this.#listings.close();
  }

  async #put(id: string, fields: ModelEndpoint & EndpointDetails): Promise<void> {
    await this.#endpoints.put(id, fields);
    const saved = await this.#endpoints.find(id);
    if (saved) this.#listings.renew(saved);
  }

  async #remove(id: string): Promise<void> {
    await this.#endpoints.remove(id);
    await this.#listings.forget(id);
  }

  #change(change: () => Promise<void>): Promise<void> {
    return this.#oneAtATime(async () => {
      await this.#fixChoices();
      await change();
      this.changed.emit();
    });
  }

  /** A conversation that names no model has been using the default, which may be about to change. */
  async #fixChoices(): Promise<void> {
    const { store } = this.#options;
    const choice = await this.defaultChoice();
    if (!choice) return;
    await pLimit(FIXED_AT_ONCE).map(await store.listIdsWithoutOptions("model"), (conversationId) =>
      store
        .mutate({ conversationId, userId: null, needs: {}, apply: (changeset) => fixChoice(changeset, choice) })
        .catch(ignoreNotFound),
    );
  }
}
