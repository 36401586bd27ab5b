import { type Clock, Listeners } from "@rejoin/protocol";
import type { Settings } from "@rejoin/store";
import * as z from "zod";
import type { Endpoint } from "./endpoints.ts";
import { type Fetched, fetchModels } from "./fetch-models.ts";

/** Every page reads the choices as it opens. */
const MAX_MODELS = 500;
/** A model that has just been downloaded should not take long to show. */
const FRESH_MS = 5 * 60_000;

const Listing = z.object({
  url: z.string(),
  askedAt: z.number(),
  /** From the last attempt that worked. */
  models: z.array(z.string()).nullable(),
  /** Those that it once listed and no longer does. A name that it never listed may be an alias that works. */
  withdrawn: z.array(z.string()),
  error: z.string().nullable(),
});
export type Listing = z.infer<typeof Listing>;

const settingOf = (endpointId: string): string => `models:${endpointId}`;

export const toShow = (models: string[]): string[] =>
  models.slice(0, MAX_MODELS).sort(new Intl.Collator("en", { numeric: true }).compare);

export interface ListingsOptions {
  clock: Clock;
  onError(error: unknown): void;
}

/** Keeps what each endpoint last listed, so that nobody waits for one that is slow or down. */
export class Listings {
  readonly changed = new Listeners();
  readonly #settings: Settings;
  readonly #options: ListingsOptions;
  /** By the endpoint's id. */
  readonly #underWay = new Map<string, AbortController>();

  constructor(settings: Settings, options: ListingsOptions) {
    this.#settings = settings;
    this.#options = options;
  }

  async read({ id, url }: Endpoint): Promise<Listing> {
    const kept = Listing.safeParse(await this.#settings.get(settingOf(id))).data;
    return kept?.url === url ? kept : { url, askedAt: 0, models: null, withdrawn: [], error: null };
  }

  /** Gives what is kept, and renews that in the background if it is old. */
  async readAndRenew(endpoint: Endpoint): Promise<Listing> {
    const listing = await this.read(endpoint);
    const isOld = listing.askedAt === 0 || Math.abs(this.#options.clock.now() - listing.askedAt) >= FRESH_MS;
    if (isOld && !this.#underWay.has(endpoint.id)) this.renew(endpoint);
    return listing;
  }

  /** In the background. It replaces a request that is under way, which may have an older URL or key. */
  renew(endpoint: Endpoint): void {
    const request = new AbortController();
    const isWanted = (): boolean => this.#underWay.get(endpoint.id) === request;
    this.#underWay.get(endpoint.id)?.abort();
    this.#underWay.set(endpoint.id, request);
    void fetchModels(endpoint, this.#options.clock, request)
      .then((fetched) => this.#keep(endpoint, fetched, isWanted))
      .catch((error) => isWanted() && this.#options.onError(error))
      .finally(() => isWanted() && this.#underWay.delete(endpoint.id));
  }

  async forget(endpointId: string): Promise<void> {
    this.#abandon(endpointId);
    await this.#settings.delete(settingOf(endpointId));
  }

  close(): void {
    for (const endpointId of this.#underWay.keys()) this.#abandon(endpointId);
  }

  #abandon(endpointId: string): void {
    this.#underWay.get(endpointId)?.abort();
    this.#underWay.delete(endpointId);
  }

  async #keep(endpoint: Endpoint, fetched: Fetched, isWanted: () => boolean): Promise<void> {
    if (!isWanted()) return;
    const old = await this.read(endpoint);
    if (!isWanted()) return;
    const news = "error" in fetched ? fetched : afterListing(old, fetched.models);
    await this.#settings.set(settingOf(endpoint.id), { ...old, ...news, askedAt: this.#options.clock.now() });
    this.changed.emit();
  }
}

function afterListing(old: Listing, models: string[]): Pick<Listing, "models" | "withdrawn" | "error"> {
  const listed = new Set(models);
  const withdrawn = [...(old.models ?? []), ...old.withdrawn].filter((model) => !listed.has(model));
  return { models: toShow(models), withdrawn: withdrawn.slice(0, MAX_MODELS), error: null };
}
