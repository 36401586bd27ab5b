import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { unlessMissing } from "./source-file.ts";

/** Resolves as much of it as exists, so that a root which has vanished keeps the name that its files were known by. */
export async function resolveRoot(dir: string): Promise<string> {
  const path = resolve(dir);
  // Any other failure is left for the listing to report.
  const real = await unlessMissing(realpath(path)).catch(() => path);
  if (real || dirname(path) === path) return real ?? path;
  const parent = await resolveRoot(dirname(path));
  const target = await readlink(path).catch(() => null);
  return target === null ? join(parent, basename(path)) : resolveRoot(resolve(parent, target));
}
