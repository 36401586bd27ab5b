import { createHash } from "node:crypto";
import { sql } from "drizzle-orm";
import { describePages, describeRelation, describeRows, findVanishedInPlace } from "../damage.ts";
import { Database, type Db } from "../database/database.ts";
import type { DamagedRelation, Driver } from "../database/driver.ts";
import { FORMAT, FORMAT_VERSION, type Header, type Marker } from "./format.ts";
import { identifiers, quoted } from "./identifiers.ts";
import { prepareToRead, ReadableRows, unlessDamaged } from "./readable-rows.ts";
import { readSchemaVersion, tablesAt } from "./schema-versions.ts";
import { LEFT_OUT } from "./tables.ts";

/** Takes an archive's text, uncompressed. A transaction is open meanwhile, so it must never wait for a network. */
export type ArchiveSink = (lines: string) => Promise<void>;
export type Dump = (sink: ArchiveSink) => Promise<void>;

interface DumpOptions {
  createdAt: Date;
  /** Nobody else is using the database, so it need not be copied. */
  isIdle: boolean;
}

type Column = { name: string; isLong: boolean; sequence: string | null };

/** Writes out every table as it was at one moment. What is damaged is left out, and named. */
export async function dumpDatabase(driver: Driver, options: DumpOptions, sink: ArchiveSink): Promise<void> {
  const damaged = (await driver.checkFiles?.()) ?? [];
  const dump = (source: Driver): Promise<void> =>
    new Database(source).snapshot((db) => dumpAll(db, options.createdAt, damaged, sink));
  if (!driver.withCopy) return dump(driver);

  const indexes = damaged.filter(({ isIndex }) => isIndex).map(({ name }) => name);
  if (options.isIdle && indexes.length === 0) return dump(driver);
  return driver.withCopy(async (copy) => {
    for (const index of indexes) await getPast(copy, index);
    return dump(copy);
  });
}

/** A damaged index can keep a sound table from being read. It is built again or, failing that, taken out of use. */
function getPast(copy: Driver, index: string): Promise<unknown> {
  const disable = {
    sql: "update pg_index set indisvalid = false where indexrelid = $1::text::regclass",
    params: [index],
  };
  return copy.withConnection((query) => query({ sql: `reindex index ${index}` }).catch(() => query(disable)));
}

async function dumpAll(db: Db, createdAt: Date, damaged: DamagedRelation[], sink: ArchiveSink): Promise<void> {
  const digest = createHash("sha256");
  const write = (lines: string[]): Promise<void> => {
    const text = `${lines.join("\n")}\n`;
    digest.update(text);
    return sink(text);
  };
  const mark = (line: Header | Marker): Promise<void> => write([JSON.stringify(line)]);

  const schema = await readSchemaVersion(db);
  const expected = tablesAt(schema).filter((table) => !LEFT_OUT.includes(table));
  const absent = sql`select name from unnest(string_to_array(${expected.join(" ")}, ' ')) as t (name) where to_regclass(name) is null`;
  const missing = (await db.execute<{ name: string }>(absent)).map(({ name }) => name);
  const tables = expected.filter((table) => !missing.includes(table));
  // Holds up no write, but does hold up a migration, whose changes to a table no snapshot hides.
  if (tables.length > 0) await db.execute(sql`lock table ${identifiers(...tables)} in access share mode`);
  await prepareToRead(db);
  await mark({ format: FORMAT, version: FORMAT_VERSION, schema, createdAt: createdAt.toISOString() });

  for (const table of missing) await mark(["lost", describePages(null, `the table ${table}`)]);
  for (const table of tables) {
    const columns = await readColumns(db, table);
    await mark(["table", table, columns.map(({ name }) => name)]);
    const rows = new ReadableRows(db, table);
    for await (const lines of rows.lines(columns.filter(({ isLong }) => isLong).map(({ name }) => name))) {
      await write(lines);
    }
    if (rows.lostPages !== 0) await mark(["lost", describePages(rows.lostPages, `the table ${table}`)]);
    if (rows.lostRows > 0) await mark(["lost", describeRows(rows.lostRows, table)]);
    for (const { name, sequence } of columns) {
      const last = sequence && (await readLastValue(db, sequence));
      if (last) await mark(["identity", name, last]);
    }
  }
  const emptied = damaged.filter(({ table, isEmptied }) => isEmptied && tables.includes(table)).map(describeRelation);
  for (const lost of [...emptied, ...(await findVanishedInPlace(db, tables))]) await mark(["lost", lost]);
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

/** A sequence is outside the snapshot, and can only be ahead of it. One that is damaged is put past any value that it gave. */
async function readLastValue(db: Db, sequence: string): Promise<string | undefined> {
  const read = sql`select last_value::text as last from ${sql.raw(sequence)} where is_called`;
  const used = await unlessDamaged(db, () => db.execute<{ last: string }>(read));
  return used ? used[0]?.last : `${Date.now()}`;
}
