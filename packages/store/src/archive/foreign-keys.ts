import { sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";

/** Its names are quoted where SQL needs that. */
export type ForeignKey = {
  table: string;
  name: string;
  definition: string;
  column: string;
  parent: string;
  key: string;
};

export function readForeignKeys(db: Db, tables: string[]): Promise<ForeignKey[]> {
  return db.execute<ForeignKey>(sql`
    select conrelid::regclass::text as "table", quote_ident(conname) as name, pg_get_constraintdef(oid) as definition,
      confrelid::regclass::text as parent,
      (select quote_ident(attname) from pg_attribute where attrelid = conrelid and attnum = conkey[1]) as "column",
      (select quote_ident(attname) from pg_attribute where attrelid = confrelid and attnum = confkey[1]) as key
    from pg_constraint
    where contype = 'f' and conrelid::regclass::text = any(string_to_array(${tables.join(" ")}, ' '))
    order by conname`);
}

/** To follow `from`: the rows that refer to one which is not there. */
export function orphansOf({ table, column, parent, key }: ForeignKey): string {
  return `${table} where ${column} is not null and not exists (select from ${parent} p where p.${key} = ${table}.${column})`;
}
