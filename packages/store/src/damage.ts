import { type SQL, sql } from "drizzle-orm";
import { type ForeignKey, orphansOf, readForeignKeys } from "./archive/foreign-keys.ts";
import { identifiers } from "./archive/identifiers.ts";
import { prepareToRead, ReadableRows, unlessDamaged } from "./archive/readable-rows.ts";
import { allTables } from "./archive/tables.ts";
import type { Database, Db } from "./database/database.ts";
import type { DamagedRelation, Driver } from "./database/driver.ts";

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Null stands for all of them. */
export function describePages(pages: number | null, of: string): string {
  return `${pages === null ? "all" : counted(pages, "page")} of ${of}`;
}

export const describeRows = (rows: number, table: string): string => `${counted(rows, "row")} of the table ${table}`;

export const describeRelation = ({ table, isIndex, pages }: DamagedRelation): string =>
  describePages(pages, `${isIndex ? "an index of " : ""}the table ${table}`);

/** A phrase for each part of the database that cannot be read as it was written. */
export async function findDamage(driver: Driver, database: Database): Promise<string[]> {
  const inFiles = await driver.checkFiles?.();
  if (inFiles?.some(({ isEmptied }) => !isEmptied)) return inFiles.map(describeRelation);
  return database.snapshot(async (db) => {
    await prepareToRead(db);
    const missing = await findMissingTables(db, allTables());
    const tables = allTables().filter((table) => !missing.includes(table));
    return [
      ...missing.map((table) => describePages(null, `the table ${table}`)),
      ...(inFiles?.map(describeRelation) ?? (await scanTables(db, tables))),
      ...(await findVanishedInPlace(db, tables)),
    ];
  });
}

async function scanTables(db: Db, tables: string[]): Promise<string[]> {
  const damage: string[] = [];
  for (const table of tables) {
    const rows = new ReadableRows(db, table);
    for await (const _ of rows.places());
    if (rows.lostPages !== 0) damage.push(describePages(rows.lostPages, `the table ${table}`));
  }
  return damage;
}

/** A catalog that has lost a table's entry, or part of it, can have sound checksums. */
async function findMissingTables(db: Db, tables: string[]): Promise<string[]> {
  const missing: string[] = [];
  for (const table of tables) {
    if (!(await unlessDamaged(db, () => db.execute(sql`select * from ${identifiers(table)} limit 0`))))
      missing.push(table);
  }
  return missing;
}

/** For a database that may be damaged in other ways too. Call `prepareToRead` first. */
export async function findVanishedInPlace(db: Db, tables: string[]): Promise<string[]> {
  const keys = await unlessDamaged(db, () => readForeignKeys(db, tables));
  return findVanishedRows(db, keys ?? [], (count) =>
    unlessDamaged(db, async () => {
      // From the tables themselves, since an index still lists what is gone.
      await db.execute(sql`
        select set_config('enable_seqscan', 'on', true), set_config('enable_indexscan', 'off', true),
          set_config('enable_indexonlyscan', 'off', true), set_config('enable_bitmapscan', 'off', true)`);
      return count();
    }),
  );
}

type Counts = Record<string, number | null>;

/** A page that has been zeroed or cut off passes for unused room. To SQL, only the rows that refer to its own show the loss. */
export async function findVanishedRows(
  db: Db,
  keys: ForeignKey[],
  attempt: (count: () => Promise<Counts[]>) => Promise<Counts[] | null>,
): Promise<string[]> {
  const count = async (query: SQL): Promise<Counts> => (await attempt(() => db.execute<Counts>(query)))?.[0] ?? {};
  const vanished: string[] = [];
  for (const parent of new Set(keys.map((key) => key.parent))) {
    const wanted = keys
      .filter((key) => key.parent === parent)
      .map((key) => `select ${key.column} from ${orphansOf(key)}`);
    const { rows } = await count(
      sql.raw(`select count(distinct id)::int as rows from (${wanted.join(" union all ")}) w (id)`),
    );
    if (rows) vanished.push(describeRows(rows, parent));
  }
  // A deleted conversation keeps its row, so whatever it left behind is not counted.
  const { conversations, messages } = await count(sql`
    select count(*) filter (where c.id is null)::int as conversations,
      sum(greatest(0, message_count - coalesce(held, 0)))::int as messages
    from conversations c full join (
      select conversation_id, count(*) filter (where not deleted) as held from messages group by 1
    ) m on m.conversation_id = c.id`);
  if (conversations) vanished.push(`the title and settings of ${counted(conversations, "conversation")}`);
  if (messages) vanished.push(counted(messages, "message"));
  return vanished;
}
