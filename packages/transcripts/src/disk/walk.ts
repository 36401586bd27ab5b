import type { Stats } from "node:fs";
import { lstat, readdir, stat } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import type { Format } from "../formats/format.ts";
import { unlessMissing } from "./source-file.ts";

export interface Listing {
  /** Everything that is not a folder, by path. */
  files: Map<string, Stats>;
  /** What could not be looked into, and why. Nothing below these may be taken for gone. */
  unlisted: Map<string, string>;
}

/** Begins the name of a file that a restore has not finished. */
export const DRAFT_PREFIX = ".rejoin-restore-";

export const isTranscriptName = (path: string): boolean => /\.jsonl(\.zst)?$/.test(path);
export const withSlashes = (path: string): string => path.replaceAll(sep, "/");
export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** Lists a file, or a folder to any depth. `onFolder` hears of each before it is read, so a watcher misses nothing. */
export async function walk(
  start: string,
  format: Format,
  { root = start, onFolder }: { root?: string; onFolder?(path: string, stats: Stats): void } = {},
): Promise<Listing> {
  const listing: Listing = { files: new Map(), unlisted: new Map() };
  const visit = async (path: string): Promise<void> => {
    if (path !== root && (format.ignoredFolders?.includes(basename(path)) || basename(path).startsWith(DRAFT_PREFIX)))
      return;
    try {
      const stats = await unlessMissing(lstat(path));
      if (stats?.isDirectory()) {
        onFolder?.(path, stats);
        const names = (await unlessMissing(readdir(path))) ?? [];
        await Promise.all(names.map((name) => visit(join(path, name))));
      } else if (stats?.isSymbolicLink() && (await stat(path).catch(() => null))?.isDirectory()) {
        listing.unlisted.set(path, "It is a symbolic link, and those are not followed. Add its target as a root.");
      } else if (stats && path === root) {
        listing.unlisted.set(path, "A root must be a folder.");
      } else if (stats) {
        listing.files.set(path, stats);
      }
    } catch (error) {
      listing.unlisted.set(path, (error as Error).message);
    }
  };
  await visit(start);
  return listing;
}
