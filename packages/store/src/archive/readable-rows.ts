// Reads a table around whatever in it is damaged.
import { sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { causeOf, couldNotRead } from "../database/failures.ts";
import { identifiers, quoted } from "./identifiers.ts";

const PAGES_AT_ONCE = 64;
const BATCH_BYTES = 512 * 1024;

interface Place {
  place: string;
  bytes: number;
}

/** Call it once in a transaction, before any `ReadableRows` is used there. */
export async function prepareToRead(db: Db): Promise<void> {
  // A small table would otherwise be read whole, damage and all, whichever of its pages was asked for.
  await db.execute(sql`set local enable_seqscan = off`);
  await db.execute(sql`savepoint before_damage`);
}

/** Gives null if `read` meets damage, and leaves the transaction usable. */
export async function unlessDamaged<Result>(db: Db, read: () => Promise<Result>): Promise<Result | null> {
  try {
    return await read();
  } catch (error) {
    if (!couldNotRead(error)) throw causeOf(error);
    await db.execute(sql`rollback to savepoint before_damage`);
    return null;
  }
}

export class ReadableRows {
  /** Pages that could not be read, whose rows cannot be counted. Null if the table could not be read at all. */
  lostPages: number | null = 0;
  /** Rows on sound pages, whose long values could not be read. */
  lostRows = 0;
  readonly #db: Db;
  readonly #table: string;

  constructor(db: Db, table: string) {
    this.#db = db;
    this.#table = table;
  }

  /** Where each row is, and the size of these columns of it, which costs no read of their text. */
  async *places(longColumns: string[] = []): AsyncGenerator<Place[]> {
    const db = this.#db;
    const bytes = ["0", ...longColumns.map((name) => `coalesce(octet_length(${quoted(name)}), 0)`)].join(" + ");
    const read = (pages: number[]): Promise<Place[]> =>
      db.execute<Place & Record<string, unknown>>(sql`
        select ctid::text as place, ${sql.raw(bytes)} as bytes from ${identifiers(this.#table)}
        where ctid >= ${`(${pages[0]},0)`}::text::tid and ctid <= ${`(${pages.at(-1)},65535)`}::text::tid`);

    const count = await unlessDamaged(db, () => this.#countPages());
    this.lostPages = count === null ? null : 0;
    for (let first = 0; first < (count ?? 0); first += PAGES_AT_ONCE) {
      const pages = Array.from({ length: Math.min(PAGES_AT_ONCE, (count ?? 0) - first) }, (_, index) => first + index);
      const { found, lost } = await this.#salvage(pages, read);
      this.lostPages = (this.lostPages ?? 0) + lost;
      yield found;
    }
  }

  /** As JSON, in batches. A row may hold 8 MiB, so a count of rows would bound no memory. */
  async *lines(longColumns: string[]): AsyncGenerator<string[]> {
    const batch: string[] = [];
    let batchBytes = 0;
    for await (const places of this.places(longColumns)) {
      for (const [index, { place, bytes }] of places.entries()) {
        batch.push(place);
        batchBytes += bytes;
        if (batchBytes < BATCH_BYTES && index < places.length - 1) continue;
        const { found, lost } = await this.#salvage(batch.splice(0), (some) => this.#readLines(some));
        batchBytes = 0;
        this.lostRows += lost;
        if (found.length > 0) yield found;
      }
    }
  }

  async #countPages(): Promise<number> {
    const table = identifiers(this.#table);
    // The subquery fails for a table whose file is missing, whose size alone would pass for zero.
    const [size] = await this.#db.execute<{ pages: number }>(sql`
      select (pg_relation_size(${quoted(this.#table)}::text::regclass) / current_setting('block_size')::int)::int as pages
      where not exists (select from ${table} where ctid = '(4294967294,1)')`);
    return size?.pages ?? 0;
  }

  async #readLines(places: string[]): Promise<string[]> {
    const rows = await this.#db.execute<{ line: string }>(sql`
      select row_to_json(t.*)::text as line from ${identifiers(this.#table)} as t
      where ctid = any(string_to_array(${places.join(" ")}, ' ')::tid[])`);
    return rows.map(({ line }) => line);
  }

  /** Halves a read that fails, until only the damaged pages or rows are left out. */
  async #salvage<Unit, Found>(
    units: Unit[],
    read: (units: Unit[]) => Promise<Found[]>,
  ): Promise<{ found: Found[]; lost: number }> {
    const found = await unlessDamaged(this.#db, () => read(units));
    if (found || units.length === 1) return { found: found ?? [], lost: found ? 0 : 1 };
    const half = units.length >> 1;
    const first = await this.#salvage(units.slice(0, half), read);
    const second = await this.#salvage(units.slice(half), read);
    return { found: [...first.found, ...second.found], lost: first.lost + second.lost };
  }
}
