// Making an empty embedded database takes several seconds, so tests copy one.
import { cpSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { removeFolder } from "./scratch.ts";

const TEMPLATE = fileURLToPath(new URL("../../../node_modules/.cache/rejoin/empty-database", import.meta.url));

export async function buildEmbeddedTemplate(): Promise<void> {
  if (existsSync(TEMPLATE)) return;
  const { PGlite } = await import("@electric-sql/pglite");
  const draft = `${TEMPLATE}.new`;
  removeFolder(draft);
  mkdirSync(dirname(draft), { recursive: true });
  await (await PGlite.create(draft)).close();
  renameSync(draft, TEMPLATE);
}

/** Without the template this does nothing, and the first start makes the database as it does for a user. */
export function seedEmbeddedDatabase(dataFolder: string): string {
  if (existsSync(TEMPLATE)) cpSync(TEMPLATE, join(dataFolder, "database"), { recursive: true });
  return dataFolder;
}
