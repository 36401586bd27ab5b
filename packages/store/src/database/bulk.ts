// Statements over many rows that pass one array per column, which is several times as fast as a list of values.
import { getTableColumns, type Placeholder, type SQL, sql } from "drizzle-orm";
import type { PgColumn, PgTable } from "drizzle-orm/pg-core";
import { ELEMENT_TYPES, type ElementType, encodeArray } from "./binary-array.ts";

const list = (parts: SQL[]): SQL => sql.join(parts, sql`, `);
// As one piece of text, since drizzle spends time on each piece of a statement.
const names = (columns: PgColumn[], prefix = ""): SQL =>
  sql.raw(columns.map(({ name }) => `${prefix}"${name}"`).join());

/** A placeholder is to be filled with an array of values. */
export function arrayOf(column: PgColumn, values: unknown[] | Placeholder): SQL {
  const type = column.getSQLType().replace(/ COLLATE .*/, "");
  const stored = (value: unknown): unknown =>
    value === null || value instanceof Date ? value : column.mapToDriverValue(value);
  const mapToDriverValue = (array: unknown[]): Buffer =>
    encodeArray(ELEMENT_TYPES[type] as ElementType<unknown>, array.map(stored));
  return sql`${sql.param(values, { mapToDriverValue })}${sql.raw(`::${type}[]`)}`;
}

/** True for the rows whose `columns` equal one of `tuples`. */
export function isOneOf(columns: PgColumn[], tuples: unknown[][]): SQL {
  return isAmong(
    columns,
    columns.map((_, index) => tuples.map((tuple) => tuple[index])),
  );
}

/** The same, given one array for each column. */
export function isAmong(columns: PgColumn[], arrays: (unknown[] | Placeholder)[]): SQL {
  const unnested = list(columns.map((column, index) => arrayOf(column, arrays[index] ?? [])));
  return sql`(${list(columns.map((column) => sql`${column}`))}) in (select * from unnest(${unnested}))`;
}

/** The rows, with the table's columns. */
export function selectAll<Table extends PgTable>(table: Table, rows: Table["$inferSelect"][], only?: SQL): SQL {
  // In the select list, the arrays are read in step. In `from`, each would first be copied to a table of its own.
  const unnested = Object.entries<PgColumn>(getTableColumns(table)).map(([key, column]) => {
    const values = rows.map((row) => row[key]);
    return sql`unnest(${arrayOf(column, values)}${sql.raw(`) as "${column.name}"`)}`;
  });
  return only ? sql`select * from (select ${list(unnested)}) as given where ${only}` : sql`select ${list(unnested)}`;
}

export function insertAll<Table extends PgTable>(table: Table, rows: Table["$inferSelect"][], only?: SQL): SQL {
  return sql`insert into ${table} (${names(Object.values(getTableColumns(table)))}) ${selectAll(table, rows, only)}`;
}

export function upsertAll<Table extends PgTable>(
  table: Table,
  key: PgColumn[],
  rows: Table["$inferSelect"][],
  only?: SQL,
): SQL {
  const others = Object.values<PgColumn>(getTableColumns(table)).filter((column) => !key.includes(column));
  return sql`${insertAll(table, rows, only)} on conflict (${names(key)}) do update set (${names(others)}) = row(${names(others, "excluded.")})`;
}
