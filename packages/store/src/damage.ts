import { sql } from "drizzle-orm";
import { prepareToRead, ReadableRows, unlessDamaged } from "./archive/readable-rows.ts";
import { allTables } from "./archive/tables.ts";
import type { Database, Db } from "./database/database.ts";
import type { Driver } from "./database/driver.ts";

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Null stands for all of them. */
export function describePages(pages: number | null, of: string): string {
  return `${pages === null ? "all" : counted(pages, "page")} of ${of}`;
}

export const describeRows = (rows: number, table: string): string => `${counted(rows, "row")} of the table ${table}`;

/** A phrase for each part of the database that cannot be read as it was written. */
export async function findDamage(driver: Driver, database: Database): Promise<string[]> {
  const inFiles = (await driver.checkFiles?.())?.map(({ table, isIndex, pages }) =>
    describePages(pages, `${isIndex ? "an index of " : ""}the table ${table}`),
  );
  if (inFiles?.length) return inFiles;
  return database.snapshot(async (db) => {
    await prepareToRead(db);
    return [...(inFiles ? [] : await scanTables(db)), ...(await findVanishedMessages(db))];
  });
}

async function scanTables(db: Db): Promise<string[]> {
  const damage: string[] = [];
  for (const table of allTables()) {
    const rows = new ReadableRows(db, table);
    for await (const _ of rows.places());
    if (rows.lostPages !== 0) damage.push(describePages(rows.lostPages, `the table ${table}`));
  }
  return damage;
}

/** A page that has been zeroed or cut off passes for unused room, and only the conversations' own counts show its loss. */
export async function findVanishedMessages(db: Db): Promise<string[]> {
  const count = async (): Promise<number> => {
    // From the table itself, since an index still lists what is gone.
    await db.execute(sql`
      select set_config('enable_seqscan', 'on', true), set_config('enable_indexscan', 'off', true),
        set_config('enable_bitmapscan', 'off', true)`);
    const [sum] = await db.execute<{ vanished: number }>(sql`
      select sum(greatest(0, message_count - coalesce(held, 0)))::int as vanished from conversations
      left join (select conversation_id as id, count(*) as held from messages where not deleted group by 1) m using (id)`);
    return sum?.vanished ?? 0;
  };
  const vanished = await unlessDamaged(db, count);
  return vanished ? [counted(vanished, "message")] : [];
}
