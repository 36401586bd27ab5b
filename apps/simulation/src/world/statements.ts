import type { Statement } from "@rejoin/store";

interface Studied {
  /** With the database's clocks replaced: epochs are numbered by them, so they must follow the seed too. */
  sql: string;
  readsClock: boolean;
  /** It may change what the ledger follows. */
  writes: boolean;
  /** The first that it names, for the trace. */
  table: string | undefined;
}

const studied = new Map<string, Studied>();

export function study(sql: string): Studied {
  const known = studied.get(sql) ?? {
    sql: sql
      .replaceAll("clock_timestamp()", "to_timestamp(current_setting('simulation.now')::float8 / 1000)")
      .replaceAll("pg_postmaster_start_time()", "to_timestamp(1)"),
    readsClock: sql.includes("clock_timestamp()"),
    writes: /(insert into|update|delete from) "?(conversations|credentials|epoch|plugins)\b/.test(sql),
    table: /(?:from|into|update) "(?!epoch")(\w+)"/.exec(sql)?.[1],
  };
  studied.set(sql, known);
  return known;
}

export function setClock(ms: number): Statement {
  return { sql: "select set_config('simulation.now', $1, false)", params: [`${ms}`] };
}
