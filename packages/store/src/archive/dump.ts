import { createHash } from "node:crypto";
import { RejoinError } from "@rejoin/protocol";
import { sql } from "drizzle-orm";
import { Database, type Db } from "../database/database.ts";
import type { Driver } from "../database/driver.ts";
import { FORMAT, FORMAT_VERSION, type Header, type Marker } from "./format.ts";
import { identifiers, quoted } from "./identifiers.ts";
import { readSchemaVersion } from "./schema-versions.ts";
import { allTables, LEFT_OUT } from "./tables.ts";

const BATCH_BYTES = 512 * 1024;
const BATCH_ROWS = 1000;

/** Takes an archive's text, uncompressed. A transaction is open meanwhile, so it must never wait for a network. */
export type ArchiveSink = (lines: string) => Promise<void>;

type Column = { name: string; isLong: boolean; sequence: string | null };

/** Writes out every table as it was at one moment. */
export function dumpDatabase(driver: Driver, createdAt: Date, sink: ArchiveSink): Promise<void> {
  const dump = (source: Driver): Promise<void> => new Database(source).snapshot((db) => dumpAll(db, createdAt, sink));
  return driver.withCopy ? driver.withCopy(dump) : dump(driver);
}

async function dumpAll(db: Db, createdAt: Date, sink: ArchiveSink): Promise<void> {
  const digest = createHash("sha256");
  const write = (...lines: string[]): Promise<void> => {
    const text = `${lines.join("\n")}\n`;
    digest.update(text);
    return sink(text);
  };
  const mark = (line: Header | Marker): Promise<void> => write(JSON.stringify(line));

  const tables = allTables().filter((table) => !LEFT_OUT.includes(table));
  // Holds up no write, but does hold up a migration, whose changes to a table no snapshot hides.
  await db.execute(sql`lock table ${identifiers(...tables)} in access share mode`);
  const schema = await readSchemaVersion(db);
  if (!schema) throw new RejoinError("conflict", "A newer Rejoin has migrated the database. Back it up with that one.");
  await mark({ format: FORMAT, version: FORMAT_VERSION, schema, createdAt: createdAt.toISOString() });

  for (const table of tables) {
    const columns = await readColumns(db, table);
    await mark(["table", table, columns.map(({ name }) => name)]);
    for await (const rows of readRows(db, table, columns)) await write(...rows);
    for (const { name, sequence } of columns) {
      if (!sequence) continue;
      // A sequence is outside the snapshot, and can only be ahead of it.
      const [used] = await db.execute<{ last: string }>(
        sql`select last_value::text as last from ${sql.raw(sequence)} where is_called`,
      );
      if (used) await mark(["identity", name, used.last]);
    }
  }
  await sink(`${JSON.stringify(["end", digest.digest("hex")] satisfies Marker)}\n`);
}

function readColumns(db: Db, table: string): Promise<Column[]> {
  return db.execute<Column>(sql`
    select attname::text as name, atttypid in ('text'::regtype, 'bytea'::regtype) as "isLong",
      pg_get_serial_sequence(attrelid::regclass::text, attname) as sequence
    from pg_attribute
    where attrelid = ${quoted(table)}::text::regclass and attnum > 0 and not attisdropped and attgenerated = ''
    order by attnum`);
}

/** A row may hold 8 MiB, so a count of rows bounds no memory. Their sizes are read first, which costs no read of their text. */
async function* readRows(db: Db, table: string, columns: Column[]): AsyncGenerator<string[]> {
  const lengths = columns
    .filter(({ isLong }) => isLong)
    .map(({ name }) => `coalesce(octet_length(${quoted(name)}), 0)`);
  const read = async (places: string[]): Promise<string[]> => {
    const rows = await db.execute<{ line: string }>(sql`
      select row_to_json(t.*)::text as line from ${identifiers(table)} as t
      where ctid = any(string_to_array(${places.join(" ")}, ' ')::tid[])`);
    return rows.map(({ line }) => line);
  };

  await db.execute(sql`
    declare sizes no scroll cursor for
    select ctid::text as place, ${sql.raw(["0", ...lengths].join(" + "))} as bytes from ${identifiers(table)}`);
  for (;;) {
    const sizes = await db.execute<{ place: string; bytes: number }>(sql.raw(`fetch ${BATCH_ROWS} from sizes`));
    if (sizes.length === 0) break;
    const places: string[] = [];
    let batchBytes = 0;
    for (const { place, bytes } of sizes) {
      places.push(place);
      batchBytes += bytes;
      if (batchBytes < BATCH_BYTES) continue;
      yield await read(places.splice(0));
      batchBytes = 0;
    }
    if (places.length > 0) yield await read(places);
  }
  await db.execute(sql`close sizes`);
}
