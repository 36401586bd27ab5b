import assert from "node:assert";
import type { PGlite } from "@electric-sql/pglite";
import { Listeners, systemClock } from "@rejoin/protocol";
import { type Driver, HINT_CHANNEL, PreparedStatements, type Query, Store } from "@rejoin/store";
import pLimit from "p-limit";
import { openEmptyPglite } from "./empty-pglite.ts";

/** Every table's rows as JSON, or null for a table with none. */
export type Backup = Record<string, string | null>;

/** PGlite has no autovacuum, and each seed leaves its rows behind dead. */
const RESETS_PER_VACUUM = 10;

/** One PostgreSQL in memory. It takes seconds to start, so every seed uses the same one. */
export class Engine {
  readonly query: Query;
  /** The payload of each NOTIFY, as it commits. */
  readonly hints = new Listeners<string>();
  readonly #pglite: PGlite;
  #tables: string[] = [];
  #migrated: Backup = {};
  #resets = 0;

  static async start(): Promise<Engine> {
    const engine = new Engine(await openEmptyPglite());
    const driver: Driver = {
      exclusive: true,
      withConnection: (work) => work(engine.query, engine),
      close: async () => {},
    };
    await (await Store.open({ location: { driver }, clock: systemClock, onError: assert.ifError })).close();
    const tables = await engine.query({ sql: "select tablename from pg_tables where schemaname = 'public'" });
    engine.#tables = (tables as { tablename: string }[]).map(({ tablename }) => tablename);
    engine.#migrated = await engine.backUp();
    await engine.#pglite.listen(HINT_CHANNEL, (payload) => engine.hints.emit(payload));
    return engine;
  }

  private constructor(pglite: PGlite) {
    const statements = new PreparedStatements(pglite);
    const inOrder = pLimit(1);
    this.#pglite = pglite;
    this.query = (statement) => inOrder(() => statements.run(statement));
  }

  async backUp(): Promise<Backup> {
    const columns = this.#tables.map((table) => `(select json_agg(t)::text from "${table}" t) as "${table}"`);
    return (await this.query({ sql: `select ${columns.join()}` }))[0] as Backup;
  }

  async restore(backup: Backup): Promise<void> {
    // As a replica it checks no foreign key, so the tables can go in any order.
    const deletions = this.#tables.map((table) => `delete from "${table}";`);
    await this.#pglite.exec(`set session_replication_role = replica; ${deletions.join("")}`);
    for (const [table, rows] of Object.entries(backup)) {
      const source = `json_populate_recordset(null::"${table}", $1::text::json)`;
      if (rows)
        await this.query({
          sql: `insert into "${table}" overriding system value select * from ${source}`,
          params: [rows],
        });
    }
    await this.query({ sql: "reset session_replication_role" });
  }

  /** Leaves nothing that an earlier seed could tell a later one by. */
  async reset(): Promise<void> {
    await this.restore(this.#migrated);
    await this.query({
      sql: "select setval(oid, 1, false) from pg_class where relkind = 'S' and relnamespace = 'public'::regnamespace",
    });
    if (++this.#resets % RESETS_PER_VACUUM === 0) await this.query({ sql: `vacuum "${this.#tables.join('", "')}"` });
  }

  close(): Promise<void> {
    return this.#pglite.close();
  }
}
