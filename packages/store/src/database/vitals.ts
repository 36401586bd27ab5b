import { sql } from "drizzle-orm";
import type { Db } from "./database.ts";

export type Vitals = {
  version: string;
  /** The settings that are off, without which a commit can be lost after it is acknowledged. */
  unsafeSettings: string[];
  bytes: number;
  /** Milliseconds since 1970, by its clock. */
  now: number;
};

export async function readVitals(db: Db): Promise<Vitals> {
  const [vitals] = await db.execute<Vitals>(sql`
    select split_part(current_setting('server_version'), ' ', 1) as version,
      to_json(array(
        select name from unnest(array['fsync', 'synchronous_commit', 'full_page_writes']) as name
        where current_setting(name) = 'off'
      )) as "unsafeSettings",
      pg_database_size(current_database())::float8 as bytes,
      (extract(epoch from clock_timestamp()) * 1000)::float8 as now`);
  return vitals as Vitals;
}
