import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { migrate as applyMigrations } from "drizzle-orm/pg-proxy/migrator";
import { MIGRATIONS_FOLDER } from "../paths.ts";
import type { Db } from "./database.ts";

/** Brings the schema up to date. Run it in a transaction, whose lock makes a second server wait its turn. */
export async function migrate(db: Db): Promise<void> {
  await db.execute(sql`select pg_advisory_xact_lock(hashtext('rejoin migrations'))`);
  const [server] = await db.execute<{ encoding: string }>(sql`select current_setting('server_encoding') as encoding`);
  if (server?.encoding !== "UTF8") throw new Error(`Its encoding is ${server?.encoding}, and Rejoin needs UTF8.`);

  const config = { migrationsFolder: MIGRATIONS_FOLDER };
  await applyMigrations(
    db,
    async (statements) => {
      for (const statement of statements) await db.execute(sql.raw(statement));
    },
    config,
  );

  const applied = await db.execute(sql`select id from drizzle.__drizzle_migrations`);
  if (applied.length > readMigrationFiles(config).length) {
    throw new Error("It was last used by a newer Rejoin. Upgrade this one.");
  }
}
