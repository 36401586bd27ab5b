// Making a database and migrating it takes longer than most tests do, so they copy one that is ready.
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { removeFolder } from "./scratch.ts";

const fromRoot = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const MIGRATIONS = { migrationsFolder: fromRoot("drizzle") };

/** Named after the migrations, so that a change to one of them makes a new template. */
function embeddedTemplate(): string {
  const hash = createHash("sha256").update(JSON.stringify(readMigrationFiles(MIGRATIONS)));
  return fromRoot(`node_modules/.cache/rejoin/database-${hash.digest("hex").slice(0, 8)}`);
}

export async function buildEmbeddedTemplate(): Promise<void> {
  const template = embeddedTemplate();
  if (existsSync(template)) return;
  const { drizzle } = await import("drizzle-orm/pglite");
  const { migrate } = await import("drizzle-orm/pglite/migrator");
  const partial = `${template}.new`;
  removeFolder(partial);
  mkdirSync(dirname(partial), { recursive: true });
  const db = drizzle(partial);
  await migrate(db, MIGRATIONS);
  await db.$client.close();
  renameSync(partial, template);
}

/** Without the template this does nothing, and the first start makes the database as it does for a user. */
export function seedEmbeddedDatabase(dataFolder: string): string {
  const template = embeddedTemplate();
  if (existsSync(template)) cpSync(template, join(dataFolder, "database"), { recursive: true });
  return dataFolder;
}

/** PostgreSQL makes each new database as a copy of `template1`. */
export async function migratePostgresTemplate(clusterUrl: string): Promise<void> {
  const { drizzle } = await import("drizzle-orm/node-postgres");
  const { migrate } = await import("drizzle-orm/node-postgres/migrator");
  const db = drizzle(new URL("template1", clusterUrl).href);
  await migrate(db, MIGRATIONS);
  await db.$client.end();
}
