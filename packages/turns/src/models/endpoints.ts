import { EndpointDetails, ModelEndpoint, RejoinError } from "@rejoin/protocol";
import type { Settings } from "@rejoin/store";
import * as z from "zod";

const SAVED_SETTING = "model";
const ENVIRONMENT_SETTING = "environmentEndpoint";
const MAX_ENDPOINTS = 20;
export const ENVIRONMENT_ID = "environment";
/** Of the endpoint that `PUT /settings/model` adds. */
export const FIRST_ID = "first";

const SavedEndpoint = ModelEndpoint.extend({
  ...EndpointDetails.shape,
  id: z.string().default(FIRST_ID),
  site: z.string().optional(),
}).transform((endpoint) => ({ ...endpoint, site: endpoint.site ?? new URL(endpoint.url).host }));

/** One value holds the default endpoint and the others, so that any change is one write. */
const Saved = z.looseObject({ others: z.array(SavedEndpoint).default([]) });

/**
 * `site` is how conversations refer to it: its URL's host, numbered if another endpoint is there too. It changes with
 * the origin, so that no conversation follows an edited URL to another site.
 */
export type Endpoint = z.infer<typeof SavedEndpoint>;

const isSameOrigin = (one: string, other: string): boolean => new URL(one).origin === new URL(other).origin;

const setByEnvironment = (): RejoinError => new RejoinError("conflict", "The model is set by REJOIN_MODEL_URL.");

/** A key that is left out is kept, but only for the same origin: it must not follow the URL to another site. */
export function keyFor({ url, key }: Omit<ModelEndpoint, "model">, old: Endpoint | undefined): string | undefined {
  return key ?? (old && isSameOrigin(old.url, url) ? old.key : undefined);
}

/** The endpoints as they are stored, with their keys. Its caller makes one change at a time. */
export class Endpoints {
  readonly #settings: Settings;
  readonly #fromEnvironment: ModelEndpoint | null;

  constructor(settings: Settings, fromEnvironment: ModelEndpoint | null) {
    this.#settings = settings;
    this.#fromEnvironment = fromEnvironment;
  }

  /** The default first. */
  async list(): Promise<Endpoint[]> {
    const saved = await this.#readSaved();
    if (!this.#fromEnvironment) return saved;
    const details = EndpointDetails.optional().parse(await this.#settings.get(ENVIRONMENT_SETTING));
    return [SavedEndpoint.parse({ ...details, ...this.#fromEnvironment, id: ENVIRONMENT_ID }), ...saved];
  }

  async find(id: string): Promise<Endpoint | undefined> {
    return (await this.list()).find((endpoint) => endpoint.id === id);
  }

  async put(id: string, fields: ModelEndpoint & EndpointDetails): Promise<void> {
    if (id === ENVIRONMENT_ID) return this.#describeEnvironment(fields);
    const saved = await this.#readSaved();
    const old = saved.find((endpoint) => endpoint.id === id);
    if (!old && saved.length >= MAX_ENDPOINTS)
      throw new RejoinError("conflict", `There can be at most ${MAX_ENDPOINTS} endpoints. Remove one first.`);
    const site = old && isSameOrigin(old.url, fields.url) ? old.site : await this.#freeSite(id, fields.url);
    const endpoint = { ...fields, id, site, key: keyFor(fields, old) };
    await this.#save(old ? saved.map((other) => (other === old ? endpoint : other)) : [...saved, endpoint]);
  }

  /** If it was the default, the next one becomes so. */
  async remove(id: string): Promise<void> {
    if (id === ENVIRONMENT_ID) this.assertDefaultMayChange();
    await this.#save((await this.#readSaved()).filter((endpoint) => endpoint.id !== id));
  }

  async makeDefault(id: string): Promise<void> {
    this.assertDefaultMayChange();
    const saved = await this.#readSaved();
    const chosen = saved.find((endpoint) => endpoint.id === id);
    if (!chosen) throw new RejoinError("not_found", "That endpoint has been removed.");
    await this.#save([chosen, ...saved.filter((other) => other !== chosen)]);
  }

  assertDefaultMayChange(): void {
    if (this.#fromEnvironment) throw setByEnvironment();
  }

  async #describeEnvironment(fields: ModelEndpoint & EndpointDetails): Promise<void> {
    const fixed = this.#fromEnvironment;
    if (!fixed) throw new RejoinError("conflict", `The id "${ENVIRONMENT_ID}" is kept for REJOIN_MODEL_URL.`);
    if (fields.url !== fixed.url || fields.model !== fixed.model || fields.key !== undefined) throw setByEnvironment();
    await this.#settings.set(ENVIRONMENT_SETTING, EndpointDetails.parse(fields));
  }

  async #freeSite(id: string, url: string): Promise<string> {
    const taken = new Set((await this.list()).filter((other) => other.id !== id).map(({ site }) => site));
    const { host } = new URL(url);
    let site = host;
    for (let number = 2; taken.has(site); number++) site = `${host}#${number}`;
    return site;
  }

  async #readSaved(): Promise<Endpoint[]> {
    const saved = Saved.optional().parse(await this.#settings.get(SAVED_SETTING));
    return saved ? [SavedEndpoint.parse(saved), ...saved.others] : [];
  }

  #save([first, ...others]: Endpoint[]): Promise<void> {
    return first ? this.#settings.set(SAVED_SETTING, { ...first, others }) : this.#settings.delete(SAVED_SETTING);
  }
}
