import { lstat, type Stats } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { promisify } from "node:util";
import { type FileState, isMissing } from "./source-file.ts";

export interface Listing {
  /** Everything that is not a folder, by path. */
  files: Map<string, FileState>;
  /** What could not be looked into, and why. Nothing below these may be taken for gone. */
  unlisted: Map<string, string>;
}

interface WalkOptions {
  root: string;
  onFolder?(path: string, stats: Stats): void;
  ignoredFolders?: string[];
}

// Listing is most of what an idle host does, and its main cost is garbage. The callback `lstat` makes less garbage than
// the one in `fs/promises`. With few calls under way and little kept, that garbage dies young and causes no full
// collection.
const lightLstat = promisify(lstat);
/** In each folder. Node's pool of threads does no more at once. */
const ENTRIES_AT_ONCE = 4;

/** Begins the name of a file that a restore has not finished. */
export const TEMPORARY_PREFIX = ".rejoin-restore-";

export const withSlashes = (path: string): string => path.replaceAll(sep, "/");
export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** Lists a file, or a folder to any depth. `onFolder` hears of each before it is read, so a watcher misses nothing. */
export async function walk(start: string, { root, onFolder, ignoredFolders }: WalkOptions): Promise<Listing> {
  const listing: Listing = { files: new Map(), unlisted: new Map() };
  const isWanted = (name: string): boolean => !ignoredFolders?.includes(name) && !name.startsWith(TEMPORARY_PREFIX);
  const visit = async (path: string): Promise<void> => {
    try {
      const stats = await lightLstat(path);
      if (stats.isDirectory()) {
        onFolder?.(path, stats);
        const names = (await readdir(path)).filter(isWanted).values();
        const visitRest = async (): Promise<void> => {
          for (const name of names) await visit(join(path, name));
        };
        await Promise.all(Array.from({ length: ENTRIES_AT_ONCE }, visitRest));
      } else if (stats.isSymbolicLink() && (await stat(path).catch(() => null))?.isDirectory()) {
        listing.unlisted.set(path, "It is a symbolic link, and those are not followed. Add its target as a root.");
      } else if (path === root) {
        listing.unlisted.set(path, "A root must be a folder.");
      } else {
        const { ino, size, mtimeMs, ctimeMs } = stats;
        listing.files.set(path, { ino, size, mtimeMs, ctimeMs });
      }
    } catch (error) {
      if (!isMissing(error)) listing.unlisted.set(path, (error as Error).message);
    }
  };
  if (start === root || isWanted(basename(start))) await visit(start);
  return listing;
}
