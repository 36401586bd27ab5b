import { type Cancel, type Clock, Listeners, newId, parseJson, repeat } from "@rejoin/protocol";
import { type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import type { Database } from "./database/database.ts";
import { type Driver, HINT_CHANNEL } from "./database/driver.ts";

/** NOTIFY takes 8,000 bytes. Ids are ASCII. */
const MAX_HINT_LENGTH = 7900;
export const PROBE_MS = 10_000;

const Names = z.union([z.array(z.string()), z.literal("all")]).optional();
const Hint = z.object({
  /** Conversations that have only been appended to. */
  appended: Names,
  /** Those that have changed in any other way. */
  changed: Names,
  /** Users whose list of conversations may look different. */
  relisted: Names,
  /** Other lists, and `gateways`. */
  outdated: Names,
});
export type Hint = z.infer<typeof Hint>;

/** A part of a message from one server to another. `count` numbers all that have gone that way. */
const Parcel = z.object({
  from: z.string(),
  to: z.string(),
  count: z.number(),
  isFirst: z.boolean(),
  isLast: z.boolean(),
  text: z.string(),
});
export type Parcel = z.infer<typeof Parcel>;

const News = z.union([Parcel, Hint]);
const EVERYTHING: Hint = { changed: "all", relisted: "all", outdated: "all" };

export function mentions(names: Hint["changed"], name: string): boolean {
  return names === "all" || Boolean(names?.includes(name));
}

/** Tells other processes what to read again. A hint holds no content and may be lost, so each listener also polls. */
export class Hints {
  /** Other processes' hints. After a time in which some may have been missed, one that names everything. */
  readonly heard = new Listeners<Hint>();
  /** What other processes relay, which shares the channel. */
  readonly parcels = new Listeners<Parcel>();
  /** The listening connection has been replaced, so some parcels may have been missed. */
  readonly relistened = new Listeners();
  /** Whether this process heard its own last probe. Behind a transaction pooler it never does. */
  isHearing = false;
  readonly #sender = newId(8);
  readonly #driver: Driver;
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #onError: (error: unknown) => void;
  #stopListening: Cancel | undefined;
  #stopProbing: Cancel | undefined;
  #hasHeardProbe = false;

  constructor(driver: Driver, database: Database, clock: Clock, onError: (error: unknown) => void) {
    this.#driver = driver;
    this.#database = database;
    this.#clock = clock;
    this.#onError = onError;
  }

  /** False where no other process can be listening. */
  get areHeard(): boolean {
    return !this.#driver.exclusive;
  }

  async start(): Promise<void> {
    if (!this.#driver.listen) return;
    this.#stopProbing = repeat(this.#clock, PROBE_MS, () => this.#probe());
    await this.#probe();
  }

  stop(): void {
    this.#stopProbing?.();
    this.#stopProbing = undefined;
    this.#stopListening?.();
  }

  /** An expression that sends it when its transaction commits. */
  notify(hint: Hint): SQL {
    if (!this.areHeard) return sql`null`;
    const fits = (one: Hint): boolean => JSON.stringify(one).length <= MAX_HINT_LENGTH;
    const shortened = [hint, { ...hint, appended: "all" as const }].find(fits) ?? EVERYTHING;
    return sql`pg_notify(${HINT_CHANNEL}, ${this.#sender + JSON.stringify(shortened)})`;
  }

  async send(hint: Hint): Promise<void> {
    if (!this.areHeard) return;
    await this.#database.run((db) => db.execute(sql`select ${this.notify(hint)}`)).catch(this.#onError);
  }

  async sendParcels(parcels: Parcel[]): Promise<void> {
    const texts = JSON.stringify(parcels.map((parcel) => this.#sender + JSON.stringify(parcel)));
    const notifyEach = sql`select pg_notify(${HINT_CHANNEL}, text) from json_array_elements_text(${texts}::text::json) text`;
    await this.#database.run((db) => db.execute(notifyEach)).catch(this.#onError);
  }

  /** A connection that only listens can die with no sign, so it is replaced unless it has heard the last probe. */
  async #probe(): Promise<void> {
    this.isHearing = this.#hasHeardProbe;
    this.#hasHeardProbe = false;
    if (!this.isHearing) {
      this.#stopListening?.();
      this.#stopListening = await this.#driver
        .listen?.((text) => this.#hear(text))
        .catch((error) => void this.#onError(error));
      if (!this.#stopProbing) return this.stop();
      this.heard.emit(EVERYTHING);
      this.relistened.emit();
    }
    await this.send({});
  }

  #hear(text: string): void {
    try {
      if (text.startsWith(this.#sender)) {
        this.#hasHeardProbe ||= text === `${this.#sender}{}`;
        this.isHearing = true;
        return;
      }
      const news = News.parse(parseJson(text.slice(this.#sender.length)));
      if ("to" in news) this.parcels.emit(news);
      else this.heard.emit(news);
    } catch (error) {
      this.#onError(error);
    }
  }
}
