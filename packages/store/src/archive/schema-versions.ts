import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RejoinError } from "@rejoin/protocol";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Db } from "../database/database.ts";
import { damaged } from "../database/failures.ts";
import { MIGRATIONS_FOLDER } from "../paths.ts";
import { allTables } from "./tables.ts";

const readMeta = <Meta>(name: string): Meta => JSON.parse(readFileSync(join(MIGRATIONS_FOLDER, "meta", name), "utf8"));

/** The names of this release's migrations, oldest first. */
export function schemaVersions(): string[] {
  return readMeta<{ entries: { tag: string }[] }>("_journal.json").entries.map(({ tag }) => tag);
}

/** Each after those that it refers to. Any that has since been dropped comes last. */
export function tablesAt(version: string): string[] {
  const { tables } = readMeta<{ tables: Record<string, { name: string }> }>(`${version.split("_")[0]}_snapshot.json`);
  const names = Object.values(tables).map(({ name }) => name);
  return [...new Set([...allTables().filter((name) => names.includes(name)), ...names])];
}

async function countMigrations(db: Db): Promise<number> {
  const tables = await db.execute(sql`select where to_regclass('drizzle.__drizzle_migrations') is not null`);
  return tables.length === 0 ? 0 : (await db.execute(sql`select id from drizzle.__drizzle_migrations`)).length;
}

export async function readSchemaVersion(db: Db): Promise<string> {
  const count = await countMigrations(db);
  const version = schemaVersions()[count - 1];
  if (version) return version;
  if (count === 0) {
    const tables = await db.execute(sql`select where to_regclass('producers') is not null`);
    if (tables.length > 0) throw damaged(new Error("it has lost its list of migrations"));
    throw new RejoinError("conflict", "The database has none of Rejoin's data.");
  }
  throw new RejoinError("conflict", "A newer Rejoin has migrated the database. Back it up with that one.");
}

/** Whether it has data that `migrate` would change. */
export async function awaitsUpgrade(db: Db): Promise<boolean> {
  const count = await countMigrations(db);
  return count > 0 && count < schemaVersions().length;
}

/** Makes the tables as they were at `version`, in a database that has none of them. `migrate` carries on from there. */
export async function createSchemaAt(db: Db, version: string): Promise<void> {
  const migrations = readMigrationFiles({ migrationsFolder: MIGRATIONS_FOLDER });
  await db.execute(sql`delete from drizzle.__drizzle_migrations`);
  for (const migration of migrations.slice(0, schemaVersions().indexOf(version) + 1)) {
    for (const statement of migration.sql) await db.execute(sql.raw(statement));
    await db.execute(
      sql`insert into drizzle.__drizzle_migrations (hash, created_at) values (${migration.hash}, ${migration.folderMillis})`,
    );
  }
}
