import { eq, sql } from "drizzle-orm";
import type { Database } from "./database/database.ts";
import { settings } from "./schema.ts";

/** JSON values by key, shared by every process on the database. */
export class Settings {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async get(key: string): Promise<unknown> {
    const [row] = await this.#database.run((db) => db.select().from(settings).where(eq(settings.key, key)));
    return row?.value;
  }

  async set(key: string, value: NonNullable<unknown>): Promise<void> {
    await this.#database.run((db) =>
      db.insert(settings).values({ key, value }).onConflictDoUpdate({ target: settings.key, set: { value } }),
    );
  }

  async delete(key: string): Promise<void> {
    await this.#database.run((db) => db.delete(settings).where(eq(settings.key, key)));
  }

  async deleteStartingWith(prefix: string): Promise<void> {
    await this.#database.run((db) => db.delete(settings).where(sql`starts_with(${settings.key}, ${prefix})`));
  }

  /** The stored string, or `initial` if this is the first process to ask. */
  async initialize(key: string, initial: string): Promise<string> {
    await this.#database.run((db) => db.insert(settings).values({ key, value: initial }).onConflictDoNothing());
    return String(await this.get(key));
  }
}
