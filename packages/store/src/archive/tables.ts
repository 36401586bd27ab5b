// What an archive does with each table. One that is not named here is archived, and must have no rows before a load.
import { getTableName, is } from "drizzle-orm";
import { getTableConfig, PgTable } from "drizzle-orm/pg-core";
import * as schema from "../schema.ts";

/** The search index and the checkpoints are made again, and processes do not move with their data. */
export const LEFT_OUT = ["search_entries", "search_positions", "reader_checkpoints", "gateways"];

/** The rows that starting a server and signing in to it leave behind. A database with no others counts as empty. */
export const DISPOSABLE_ROWS: Record<string, string> = {
  ...Object.fromEntries(LEFT_OUT.map((table) => [table, "true"])),
  epoch: "true",
  hosts: "is_local",
  users: "id = 'owner'",
  credentials: "kind <> 'token'",
  settings: `key in ('installation', 'grantKey', 'transcriptKey', 'pushKeys', 'backupTimes', 'searchTerms')
    or key like 'offer:%' or key like 'models:%' or key like 'machine:%' or value in ('false', '[]')`,
  push_targets: "true",
  read_marks: "true",
  list_pins: "true",
  plugins: "bundled",
  conversations: "deleted",
  // Bytes count only through the attachments that name them.
  contents: "true",
  content_parts: "true",
};

/** Every table of the schema, each after those that it refers to. */
export function allTables(): string[] {
  const ordered = new Set<string>();
  const add = (table: PgTable): void => {
    for (const key of getTableConfig(table).foreignKeys) add(key.reference().foreignTable);
    ordered.add(getTableName(table));
  };
  for (const exported of Object.values(schema)) if (is(exported, PgTable)) add(exported);
  return [...ordered];
}
