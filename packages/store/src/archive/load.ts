import { RejoinError } from "@rejoin/protocol";
import { sql } from "drizzle-orm";
import { findVanishedRows } from "../damage.ts";
import { Database, type Db } from "../database/database.ts";
import { migrate } from "../database/migrate.ts";
import { type DriverOptions, openDriver } from "../database/open-driver.ts";
import { forgetLocalHosts } from "../hosts.ts";
import { listServers } from "../roster.ts";
import { readForeignKeys } from "./foreign-keys.ts";
import type { ArchiveSummary } from "./format.ts";
import { identifiers, quoted } from "./identifiers.ts";
import { mendConversations, suspendForeignKeys } from "./mend.ts";
import { checkArchive, madeByNewerRelease, readArchive } from "./read.ts";
import { createSchemaAt, schemaVersions, tablesAt } from "./schema-versions.ts";
import { allTables, DISPOSABLE_ROWS } from "./tables.ts";

const BATCH_BYTES = 512 * 1024;

export interface LoadOptions extends DriverOptions {
  /** By default they are all revoked, since the archive cannot know which have been revoked since it was made. */
  keepCredentials?: boolean;
}

/** Reads all of an archive, and throws unless this release can load it. */
export async function checkLoadable(file: string): Promise<ArchiveSummary> {
  const summary = await checkArchive(file);
  if (!schemaVersions().includes(summary.schema)) throw madeByNewerRelease(`schema ${summary.schema}`);
  // The database may hold another program's tables too, which an archive must not be able to reach.
  const tables = tablesAt(summary.schema);
  const stranger = Object.keys(summary.rows).find((table) => !tables.includes(table));
  if (stranger !== undefined) throw new Error(`The archive has a table that its schema does not: "${stranger}".`);
  return summary;
}

/** Loads an archive into an empty database that no server is using, in one transaction. */
export async function loadArchive(file: string, options: LoadOptions): Promise<ArchiveSummary> {
  // First, so that damage is reported as such and not as the database's refusal of a row, and makes no data folder.
  const summary = await checkLoadable(file);
  const tables = tablesAt(summary.schema);
  const driver = await openDriver(options);
  try {
    await new Database(driver).transaction(async (db) => {
      // Its lock also makes a server that starts now wait for the load.
      await migrate(db);
      if (!driver.exclusive) await assertUnused(db);
      await assertEmpty(db);
      if (summary.schema !== schemaVersions().at(-1)) {
        await db.execute(sql`drop table ${identifiers(...allTables())}`);
        await createSchemaAt(db, summary.schema);
      }
      const keys = await readForeignKeys(db, tables);
      const resumeForeignKeys = await suspendForeignKeys(db, keys);
      await insertEntries(db, file, tables);
      // The release that made the archive may not have noticed.
      if (summary.lost.length === 0) summary.lost = await findVanishedRows(db, keys, (count) => count());
      await resumeForeignKeys();
      await migrate(db);
      if (summary.lost.length > 0) await mendConversations(db);
      await forgetLocalHosts(db);
      await extendTrash(db, options.clock.now() - Date.parse(summary.createdAt));
      if (!options.keepCredentials) await revokeCredentials(db);
    });
    return summary;
  } catch (error) {
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    throw cause ? new Error(`The database did not take it. ${cause.message || cause.code}`, { cause }) : error;
  } finally {
    await driver.close();
  }
}

/** A server that is running would go on with the keys that the load replaces. */
async function assertUnused(db: Db): Promise<void> {
  const machines = (await listServers(db)).flatMap(({ machine, draining }) => (draining ? [] : [machine]));
  if (machines.length === 0) return;
  throw new RejoinError(
    "conflict",
    `A server on ${machines.join(" and ")} is using the database. Stop it first. One that was killed counts for 15 seconds.`,
  );
}

/** Otherwise the first start after an old archive's load would delete all that its trash holds. */
async function extendTrash(db: Db, archivedMs: number): Promise<void> {
  await db.execute(sql`
    update conversations set trashed_at = trashed_at + ${`${Math.max(0, archivedMs)} milliseconds`}::text::interval
    where trashed_at is not null`);
}

/** The key goes too, since conversations' tokens are signed with it and not stored. The next start makes another. */
async function revokeCredentials(db: Db): Promise<void> {
  await db.execute(sql`delete from credentials`);
  await db.execute(sql`update hosts set key_hash = null, token_hash = null, heard_at = null`);
  await db.execute(sql`delete from settings where key = 'grantKey'`);
}

async function assertEmpty(db: Db): Promise<void> {
  await db.execute(sql`lock table ${identifiers(...allTables())}`);
  const used: string[] = [];
  for (const table of allTables()) {
    const disposable = sql.raw(DISPOSABLE_ROWS[table] ?? "false");
    const kept = await db.execute(sql`select from ${identifiers(table)} where not (${disposable}) limit 1`);
    if (kept.length > 0) used.push(table);
  }
  if (used.length > 0) {
    throw new RejoinError("conflict", `The database is not empty: it has ${used.join(", ")}. Load into a new one.`);
  }
}

async function insertEntries(db: Db, file: string, tables: string[]): Promise<void> {
  // Restarting the identities also makes `setval` part of the transaction.
  await db.execute(sql`truncate ${identifiers(...tables)} restart identity`);

  let [table, columns]: [string, string[]] = ["", []];
  const rows: Buffer[] = [];
  let batchBytes = 0;
  const flush = async (): Promise<void> => {
    if (rows.length === 0) return;
    batchBytes = 0;
    await db.execute(sql`
      insert into ${identifiers(table)} (${identifiers(...columns)}) overriding system value
      select ${identifiers(...columns)}
      from json_populate_recordset(null::${identifiers(table)}, ${`[${rows.splice(0).join()}]`}::text::json)`);
  };

  for await (const entry of readArchive(file)) {
    if (entry[0] === "row") {
      rows.push(entry[1]);
      batchBytes += entry[1].length;
    }
    if (entry[0] !== "row" || batchBytes >= BATCH_BYTES) await flush();
    if (entry[0] === "table") [, table, columns] = entry;
    if (entry[0] === "identity") {
      const [, column, last] = entry;
      await db.execute(sql`select setval(pg_get_serial_sequence(${quoted(table)}, ${column}), ${last}::text::bigint)`);
    }
  }
  await flush();
}
