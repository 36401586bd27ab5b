import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A change to a source file that is made as it loads, and never on disk. */
export interface Edit {
  /** From the project's root. */
  file: string;
  find: string;
  replace: string;
}

export function fromRoot(path: string): string {
  return fileURLToPath(new URL(`../../../${path}`, import.meta.url));
}

/** The edited sources, by absolute path. Throws unless each edit fits exactly one place. */
export function applyEdits(edits: Edit[]): Map<string, string> {
  const sources = new Map<string, string>();
  for (const { file, find, replace } of edits) {
    const path = fromRoot(file);
    const parts = (sources.get(path) ?? readFileSync(path, "utf8")).split(find);
    if (parts.length !== 2) throw new Error(`${file} has ${parts.length - 1} places that read: ${find}`);
    sources.set(path, parts.join(replace));
  }
  return sources;
}
