import { type InferColumnsDataTypes, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";

export type WideRow = Record<string, unknown>;

/**
 * One of several relations that a statement joins with `full join … on false`. That is a union whose parts keep their own
 * columns, so each row of the result has one part, and nulls for the rest. Drizzle would decode every null, and slowly.
 */
export class RowPart<Columns extends { seq: PgColumn } & Record<string, PgColumn>> {
  /** For the select list. */
  readonly fields: SQL;
  readonly #columns: { key: string; alias: string; column: PgColumn }[];
  readonly #seqAlias: string;

  /** The statement calls the relation `name`. Its `seq` is never null. */
  constructor(name: string, columns: Columns) {
    this.#columns = Object.entries(columns).map(([key, column]) => ({ key, column, alias: `${name}.${key}` }));
    this.#seqAlias = `${name}.seq`;
    this.fields = sql.raw(this.#columns.map(({ column, alias }) => `${name}."${column.name}" as "${alias}"`).join());
  }

  pick(rows: WideRow[]): InferColumnsDataTypes<Columns>[] {
    return rows.filter((row) => row[this.#seqAlias] !== null).map((row) => this.#decode(row));
  }

  #decode(row: WideRow): InferColumnsDataTypes<Columns> {
    const decoded: WideRow = {};
    for (const { key, alias, column } of this.#columns) {
      const value = row[alias];
      decoded[key] = value === null ? null : column.mapFromDriverValue(value);
    }
    return decoded as InferColumnsDataTypes<Columns>;
  }
}
