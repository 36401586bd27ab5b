// Statements over many rows that pass one array per column, which is several times as fast as a list of values.
import { getTableColumns, type SQL, sql } from "drizzle-orm";
import type { PgColumn, PgTable } from "drizzle-orm/pg-core";

const list = (parts: SQL[]): SQL => sql.join(parts, sql`, `);
const names = (columns: PgColumn[]): SQL => list(columns.map((column) => sql`${sql.identifier(column.name)}`));

export function arrayOf(column: PgColumn, values: unknown[]): SQL {
  const encoded = values.map((value) => (value === null ? null : column.mapToDriverValue(value)));
  return sql`${sql.param(encoded)}::${sql.raw(column.getSQLType().replace(/ COLLATE .*/, ""))}[]`;
}

/** True for the rows whose `columns` equal one of `tuples`. */
export function isOneOf(columns: PgColumn[], tuples: unknown[][]): SQL {
  const arrays = columns.map((column, index) =>
    arrayOf(
      column,
      tuples.map((tuple) => tuple[index]),
    ),
  );
  return sql`(${list(columns.map((column) => sql`${column}`))}) in (select * from unnest(${list(arrays)}))`;
}

export function insertAll<Table extends PgTable>(table: Table, rows: Table["$inferSelect"][]): SQL {
  const columns = Object.entries<PgColumn>(getTableColumns(table));
  const arrays = columns.map(([key, column]) =>
    arrayOf(
      column,
      rows.map((row) => row[key]),
    ),
  );
  return sql`insert into ${table} (${names(columns.map(([, column]) => column))}) select * from unnest(${list(arrays)})`;
}

export function upsertAll<Table extends PgTable>(table: Table, key: PgColumn[], rows: Table["$inferSelect"][]): SQL {
  const assignments = Object.values<PgColumn>(getTableColumns(table))
    .filter((column) => !key.includes(column))
    .map(({ name }) => sql`${sql.identifier(name)} = excluded.${sql.identifier(name)}`);
  return sql`${insertAll(table, rows)} on conflict (${names(key)}) do update set ${list(assignments)}`;
}
