import { type SQL, sql } from "drizzle-orm";

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Names of tables or columns, with commas between them. */
export const identifiers = (...names: string[]): SQL => sql.raw(names.map(quoted).join());
