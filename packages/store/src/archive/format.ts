// An archive is gzipped JSON Lines: a header, entries, and a digest of all the lines before it. docs/backup.md has an
// example. Rows stay as the text that PostgreSQL wrote, so no number or string is changed by a trip through JavaScript.
import * as z from "zod";

export const FORMAT = "rejoin-backup";
export const FORMAT_VERSION = 1;

export const Header = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  /** The last migration that its database had. */
  schema: z.string(),
  createdAt: z.iso.datetime(),
});
export type Header = z.infer<typeof Header>;

/** A line that is not a row. It is an array, so that its first character tells the two apart. */
export const Marker = z.union([
  z.tuple([z.literal("table"), z.string(), z.array(z.string())]),
  // An identity column of the last table, and the last value that it gave out.
  z.tuple([z.literal("identity"), z.string(), z.string()]),
  // A phrase for something that the database was too damaged to give.
  z.tuple([z.literal("lost"), z.string()]),
  z.tuple([z.literal("end"), z.string()]),
]);
export type Marker = z.infer<typeof Marker>;

export interface ArchiveSummary extends Pick<Header, "schema" | "createdAt"> {
  /** How many each table has. */
  rows: Record<string, number>;
  /** What it lacks, because its database was damaged. */
  lost: string[];
}
