// A database that is restored from an older backup gives the same positions to other changes. So time is cut into
// epochs, and a conversation records where each one's writes to it begin. Two histories that have the same epoch at
// a position are the same up to there.
import { type SQL, sql } from "drizzle-orm";
import { type EpochStarts, epoch } from "./schema.ts";

/** A reader that is more epochs behind than this is sent a snapshot. */
const MAX_KEPT = 8;

const milliseconds = (time: string): SQL => sql.raw(`(extract(epoch from ${time}) * 1000)::bigint`);

/** A dump can be restored under connections that stay open. Its row is then inserted by another transaction. */
const IS_RESTORED = sql.raw("xmin::text is distinct from written_in");
export const isEpochRestored = sql<boolean>`(select ${IS_RESTORED} from ${epoch})`;

/** A restart of the database counts by itself, since a pooler hides it. So does a restore, until an epoch is begun. */
export const currentEpoch = sql`greatest(
  (select greatest(number, case when ${IS_RESTORED} then ${milliseconds("now()")} end) from ${epoch}),
  ${milliseconds("pg_postmaster_start_time()")})`.mapWith(Number);

/** From the clock, because a counter would be restored too, and would give the number of a lost epoch again. */
export const beginEpoch = sql`
  update ${epoch}
  set number = greatest(${currentEpoch} + 1, ${milliseconds("clock_timestamp()")}), written_in = pg_current_xact_id()::xid::text`;

/** Records that an epoch has written a position, unless that epoch is the last one recorded already. */
export function withEpoch(starts: EpochStarts, number: number, firstSeq: number): EpochStarts {
  if (starts.at(-1)?.[0] === number) return starts;
  const [oldest, next, ...rest] = starts;
  // The oldest's positions are put down to a later epoch, which can only make a check fail.
  const kept = oldest && next && starts.length >= MAX_KEPT ? [[next[0], oldest[1]] as const, ...rest] : starts;
  return [...kept, [number, firstSeq]];
}
