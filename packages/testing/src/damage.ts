import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const PAGE_BYTES = 8192;

const filesBelow = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

/** Overwrites one page of a database's file, with zeros or else with rubbish. */
export function spoilPage(file: string, page: number, fill: 0 | "rubbish" = "rubbish"): void {
  writeFileSync(file, readFileSync(file).fill(fill, page * PAGE_BYTES, (page + 1) * PAGE_BYTES));
}

/** Spoils each page of an embedded database's tables that holds this text. Its server must have quit cleanly. */
export function spoilPagesWith(dataFolder: string, text: string, fill?: 0): void {
  for (const file of filesBelow(join(dataFolder, "database", "base"))) {
    const at = readFileSync(file).indexOf(text);
    if (at >= 0) spoilPage(file, Math.floor(at / PAGE_BYTES), fill);
  }
}

/** Changes with any file below the folder. */
export function digestOfFolder(folder: string): string {
  const hash = createHash("sha1");
  for (const file of filesBelow(folder).sort()) hash.update(file.slice(folder.length)).update(readFileSync(file));
  return hash.digest("hex");
}
