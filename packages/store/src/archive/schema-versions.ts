import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Db } from "../database/database.ts";
import { MIGRATIONS_FOLDER } from "../paths.ts";

const readMeta = <Meta>(name: string): Meta => JSON.parse(readFileSync(join(MIGRATIONS_FOLDER, "meta", name), "utf8"));

/** The names of this release's migrations, oldest first. */
export function schemaVersions(): string[] {
  return readMeta<{ entries: { tag: string }[] }>("_journal.json").entries.map(({ tag }) => tag);
}

export function tablesAt(version: string): string[] {
  const { tables } = readMeta<{ tables: Record<string, { name: string }> }>(`${version.split("_")[0]}_snapshot.json`);
  return Object.values(tables).map(({ name }) => name);
}

/** Undefined if a newer release has migrated the database. */
export async function readSchemaVersion(db: Db): Promise<string | undefined> {
  return schemaVersions()[(await db.execute(sql`select id from drizzle.__drizzle_migrations`)).length - 1];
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
