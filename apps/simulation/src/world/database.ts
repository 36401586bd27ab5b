import type { Cancel } from "@rejoin/protocol";
import type { Driver, Query } from "@rejoin/store";
import type { Facts } from "../checks/ledger.ts";
import type { Backup, Engine } from "../engine.ts";
import { setClock, study } from "./statements.ts";
import type { World } from "./world.ts";

const FACTS = `select
  (select coalesce(json_object_agg(id, head), '{}') from conversations) as heads,
  (select coalesce(json_agg(id order by id), '[]') from conversations where not deleted) as conversations,
  (select coalesce(json_agg(label), '[]') from credentials) as credentials,
  (select number::text from epoch) as epoch,
  (select max(generation)::int from plugins where enabled) as "pluginGeneration"`;

type Work<Result> = (query: Query) => Promise<Result>;

interface Process {
  readonly name: string;
  readonly alive: boolean;
  /** What falls due while it is frozen waits. */
  after(ms: number, callback: () => void): Cancel;
}

/**
 * The database as the servers reach it. An operation runs whole, as one event, and its answer is a later one. So a read
 * can be answered after a commit that it did not see, and a commit can be made and its answer lost.
 */
export class Database {
  readonly #world: World;
  readonly #engine: Engine;
  readonly #listeners = new Map<(payload: string) => void, Process>();
  /** Each process's connection, until it is lost. */
  readonly #connections = new Map<Process, object>();
  #saved: { backup: Backup; heads: Facts["heads"] } | null = null;

  constructor(world: World, engine: Engine) {
    this.#world = world;
    this.#engine = engine;
  }

  driverFor(process: Process): Driver {
    return {
      exclusive: false,
      withConnection: (work) => this.#operate(process, (query) => work(query, this.#connectionOf(process))),
      listen: async (onHint): Promise<Cancel> => {
        this.#listeners.set(onHint, process);
        return () => this.#listeners.delete(onHint);
      },
      close: async () => {},
    };
  }

  async backUp(): Promise<void> {
    this.#saved = { backup: await this.#engine.backUp(), heads: (await this.#readFacts()).heads };
  }

  /** Goes back to the backup, which breaks every connection. */
  async restore(): Promise<void> {
    if (!this.#saved) return;
    await this.#engine.restore(this.#saved.backup);
    this.#connections.clear();
    this.#listeners.clear();
    this.#world.ledger.rewind(this.#saved.heads);
    this.#world.ledger.observe(await this.#readFacts());
  }

  #connectionOf(process: Process): object {
    const connection = this.#connections.get(process) ?? {};
    this.#connections.set(process, connection);
    return connection;
  }

  #operate<Result>(process: Process, work: Work<Result>): Promise<Result> {
    const { scheduler, ledger } = this.#world;
    const { era } = ledger;
    const isCut = (): boolean => ledger.era !== era || this.#world.random.chance(this.#world.mishaps.failedDatabase);
    return new Promise((resolve, reject) => {
      const cut = (): void => {
        scheduler.note(`${process.name} loses its database connection`);
        this.#connections.delete(process);
        reject(new Error("The connection was lost."));
      };
      scheduler.after(this.#latencyMs(), null, async () => {
        if (!process.alive) return;
        if (isCut()) return void process.after(0, () => process.alive && cut());
        const { outcome, summary } = await this.#run(work);
        scheduler.note(`database runs for ${process.name}: ${summary}`);
        process.after(this.#latencyMs(), () => {
          if (!process.alive) return;
          if (isCut()) return cut();
          scheduler.note(`${process.name} hears from the database: ${summary}`);
          resolve(outcome);
        });
      });
    });
  }

  async #run<Result>(work: Work<Result>): Promise<{ outcome: Promise<Result>; summary: string }> {
    const tables = new Set<string>();
    let wrote = false;
    const stopHearing = this.#engine.hints.add((payload) => this.#passOn(payload));
    const outcome = work((statement) => {
      const { sql, table, writes, readsClock } = study(statement.sql);
      wrote ||= writes;
      if (table) tables.add(table);
      // If this fails, then so does the statement.
      if (readsClock) this.#engine.query(setClock(this.#world.scheduler.wallTime)).catch(() => {});
      return this.#engine.query({ ...statement, sql });
    });
    await outcome.catch(() => {});
    stopHearing();
    if (wrote) this.#world.ledger.observe(await this.#readFacts());
    return { outcome, summary: `${wrote ? "write" : "read"} ${[...tables].join(", ")}` };
  }

  #passOn(payload: string): void {
    const { scheduler, random, mishaps } = this.#world;
    for (const [onHint, process] of this.#listeners) {
      if (random.chance(mishaps.lostHint)) continue;
      process.after(this.#latencyMs(), () => {
        if (!process.alive || !this.#listeners.has(onHint)) return;
        scheduler.note(`${process.name} hears the hint ${payload}`);
        onHint(payload);
      });
    }
  }

  async #readFacts(): Promise<Facts> {
    return (await this.#engine.query({ sql: FACTS }))[0] as Facts;
  }

  #latencyMs(): number {
    const { random, mishaps } = this.#world;
    return random.chance(mishaps.slowDatabase) ? random.between(50, 900) : random.between(1, 8);
  }
}
