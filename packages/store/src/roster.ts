import { type Cancel, type Clock, newId, repeat } from "@rejoin/protocol";
import { eq, getTableColumns, inArray, type SQL, sql } from "drizzle-orm";
import type { Database, Db } from "./database/database.ts";
import { type Hints, mentions } from "./hints.ts";
import { gateways } from "./schema.ts";

const RENEW_MS = 5000;
const HAS_LAPSED: SQL = sql`${gateways.seenAt} < clock_timestamp() - interval '15 seconds'`;

export type Member = typeof gateways.$inferSelect;

/** The servers on this database. Each has a host name of its own, by which its agents and panes are known. */
export class Roster {
  /** As of the last renewal or hint. Empty on the embedded database, and until this process has joined. */
  others: Member[] = [];
  readonly #database: Database;
  readonly #hints: Hints;
  readonly #clock: Clock;
  readonly #onError: (error: unknown) => void;
  readonly #stops: Cancel[] = [];
  #self: Omit<Member, "seenAt"> | undefined;

  constructor(database: Database, hints: Hints, clock: Clock, onError: (error: unknown) => void) {
    this.#database = database;
    this.#hints = hints;
    this.#clock = clock;
    this.#onError = onError;
  }

  /** Gives this process's host name: the machine's, or with a number after it if another server here has that. */
  async join(machine: string, pid: number, isRunning: (pid: number) => boolean): Promise<string> {
    const self = await this.#database.transaction(async (db) => {
      await db.execute(sql`select pg_advisory_xact_lock(hashtext('rejoin roster'))`);
      await db.delete(gateways).where(HAS_LAPSED);
      const here = await db.select().from(gateways).where(eq(gateways.machine, machine));
      const dead = here.filter((other) => other.pid === pid || !isRunning(other.pid));
      await db.delete(gateways).where(
        inArray(
          gateways.id,
          dead.map(({ id }) => id),
        ),
      );
      const taken = new Set(here.filter((other) => !dead.includes(other)).map(({ host }) => host));
      let host = machine;
      for (let number = 2; taken.has(host); number++) host = `${machine}#${number}`;
      const joined = { id: newId(), machine, host, pid, draining: false };
      await save(db, joined);
      return joined;
    });
    this.#self = self;
    const outdated = this.#hints.heard.add((hint) => mentions(hint.outdated, "gateways") && void this.#read());
    this.#stops.push(
      outdated,
      repeat(this.#clock, RENEW_MS, () => this.#renew()),
    );
    await Promise.all([this.#read(), this.#hints.send({ outdated: ["gateways"] })]);
    return self.host;
  }

  /** Its row is left to lapse, so that the others give it time to come back before they take its agents. */
  async markDraining(): Promise<void> {
    if (!this.#self) return;
    this.#self = { ...this.#self, draining: true };
    await this.#renew();
    await this.#hints.send({ outdated: ["gateways"] });
  }

  stop(): void {
    for (const stop of this.#stops) stop();
  }

  list(): Promise<Member[]> {
    return this.#database.run(listMembers);
  }

  async #renew(): Promise<void> {
    const self = this.#self;
    if (self) await this.#database.run((db) => save(db, self)).then(() => this.#read(), this.#onError);
  }

  async #read(): Promise<void> {
    try {
      this.others = (await this.list()).filter(({ id }) => id !== this.#self?.id);
    } catch (error) {
      this.#onError(error);
    }
  }
}

export function listMembers(db: Db): Promise<Member[]> {
  return db.select(getTableColumns(gateways)).from(gateways).where(sql`not ${HAS_LAPSED}`).orderBy(gateways.host);
}

async function save(db: Db, member: Omit<Member, "seenAt">): Promise<void> {
  const row = { ...member, seenAt: sql`clock_timestamp()` };
  await db.insert(gateways).values(row).onConflictDoUpdate({ target: gateways.id, set: row });
}
