import { sql } from "drizzle-orm";
import { findDamage } from "./damage.ts";
import type { Database } from "./database/database.ts";
import type { Driver } from "./database/driver.ts";
import { readVitals, type Vitals } from "./database/vitals.ts";
import { epoch } from "./schema.ts";

/** Questions about the database itself: whether it answers, takes writes and is undamaged. */
export class Health {
  readonly #driver: Driver;
  readonly #database: Database;

  constructor(driver: Driver, database: Database) {
    this.#driver = driver;
    this.#database = database;
  }

  async ping(): Promise<void> {
    await this.#database.run((db) => db.execute(sql`select 1`));
  }

  /** Fails as a write would, and writes nothing. */
  async assertWritable(): Promise<void> {
    await this.#database.run((db) => db.execute(sql`select from ${epoch} where false for update`));
  }

  readVitals(): Promise<Vitals> {
    return this.#database.run(readVitals);
  }

  /** Reads the whole database, and gives a phrase for each part that is damaged. */
  findDamage(): Promise<string[]> {
    return findDamage(this.#driver, this.#database);
  }
}
