import { type Cancel, type Clock, Listeners, newId, repeat } from "@rejoin/protocol";
import { eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { Database, Db } from "./database/database.ts";
import { type Hints, mentions } from "./hints.ts";
import { gateways } from "./schema.ts";

const RENEW_MS = 5000;
const HAS_LAPSED: SQL = sql`${gateways.seenAt} < clock_timestamp() - interval '15 seconds'`;

export type RosterEntry = typeof gateways.$inferSelect;

/** The servers on this database. */
export class Roster {
  /** This process's. It differs after each start. */
  readonly id = newId(12);
  /** `others` has been read again. */
  readonly refreshed = new Listeners();
  /** As of the last renewal or hint. Empty on the embedded database, and until this process has joined. */
  others: RosterEntry[] = [];
  readonly #database: Database;
  readonly #hints: Hints;
  readonly #clock: Clock;
  readonly #onError: (error: unknown) => void;
  readonly #stops: Cancel[] = [];
  #self: Omit<RosterEntry, "seenAt"> | undefined;

  constructor(database: Database, hints: Hints, clock: Clock, onError: (error: unknown) => void) {
    this.#database = database;
    this.#hints = hints;
    this.#clock = clock;
    this.#onError = onError;
  }

  async join(machine: string): Promise<void> {
    if (!this.#hints.areHeard) return;
    const self = { id: this.id, machine, draining: false };
    await this.#database.run((db) => db.delete(gateways).where(HAS_LAPSED));
    await this.#database.run((db) => save(db, self));
    this.#self = self;
    this.#stops.push(
      this.#hints.heard.add((hint) => mentions(hint.outdated, "gateways") && void this.#read()),
      repeat(this.#clock, RENEW_MS, () => this.#renew()),
    );
    await Promise.all([this.#read(), this.#announce()]);
  }

  async markDraining(): Promise<void> {
    if (!this.#self) return;
    this.#self = { ...this.#self, draining: true };
    await this.#renew();
    await this.#announce();
  }

  /** If the database is away, the row is left to lapse. */
  async leave(): Promise<void> {
    for (const stop of this.#stops) stop();
    if (!this.#self) return;
    this.#self = undefined;
    const leaving = this.#database.run((db) => db.delete(gateways).where(eq(gateways.id, this.id)));
    await leaving.then(() => this.#announce(), this.#onError);
  }

  list(): Promise<RosterEntry[]> {
    return this.#database.run(listServers);
  }

  #announce(): Promise<void> {
    return this.#hints.send({ outdated: ["gateways"] });
  }

  async #renew(): Promise<void> {
    const self = this.#self;
    if (self) await this.#database.run((db) => save(db, self)).then(() => this.#read(), this.#onError);
  }

  async #read(): Promise<void> {
    try {
      this.others = (await this.list()).filter(({ id }) => id !== this.id);
      this.refreshed.emit();
    } catch (error) {
      if (this.#self) this.#onError(error);
    }
  }
}

export function listServers(db: Db): Promise<RosterEntry[]> {
  return db
    .select(getTableColumns(gateways))
    .from(gateways)
    .where(sql`not ${HAS_LAPSED}`)
    .orderBy(gateways.machine, gateways.id);
}

async function save(db: Db, entry: Omit<RosterEntry, "seenAt">): Promise<void> {
  const row = { ...entry, seenAt: sql`clock_timestamp()` };
  await db.insert(gateways).values(row).onConflictDoUpdate({ target: gateways.id, set: row });
}
