// For agents that keep each session in a file of its own.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isMissing, SourceFile } from "../disk/source-file.ts";
import { walk } from "../disk/walk.ts";
import { backUp } from "../import/back-up.ts";
import type { FindSession, Opened, Storage, StorageListing } from "./storage.ts";

interface Layout {
  /** Where a transcript is there with several of them, its agent reads the first. */
  endings: string[];
  /** What else a transcript's path must be like. */
  names?: RegExp;
  /** Folders with these names hold nothing of a session. */
  ignoredFolders?: string[];
  /** Where else its agent may have copied a transcript to, and gone on with it. */
  copyOf?(path: string): Promise<string | null>;
}

export function inFiles({ endings, names, ignoredFolders, copyOf }: Layout): Storage {
  const endingOf = (path: string): string | undefined => endings.find((ending) => path.endsWith(ending));
  const isTranscript = (path: string): boolean => endingOf(path) !== undefined && (names?.test(path) ?? true);
  const formsOf = (path: string): string[] => {
    const own = endingOf(path);
    return own && isTranscript(path) ? endings.map((ending) => path.slice(0, -own.length) + ending) : [path];
  };
  const hasBetterForm = (path: string): boolean =>
    !path.endsWith(endings[0] ?? "") && formsOf(path).find((form) => form === path || existsSync(form)) !== path;

  return {
    isTranscript,
    formsOf,
    scopeOf: (path, root) => (path === root ? [path] : formsOf(path)),
    open: openFile,
    async list(start, options) {
      const listing: StorageListing = { ...(await walk(start, { ...options, ignoredFolders })), superseded: new Map() };
      for (const [path, stats] of listing.files) {
        const copy = copyOf && isTranscript(path) && (await copyOf(path));
        if (!hasBetterForm(path) && !(copy && formsOf(copy).some(existsSync))) continue;
        listing.files.delete(path);
        listing.superseded.set(path, stats);
      }
      return listing;
    },
  };
}

export function openFile<Result>(path: string, work: (opened: Opened) => Promise<Result>): Promise<Result> {
  return SourceFile.use(path, (file) =>
    work({
      stats: file.stats,
      pieces: (end, start) => file.pieces(end, start),
      backUp: (backupApi, options) => backUp(backupApi, file, options),
    }),
  );
}

interface Naming {
  /** How many folders below a root a session's file can be. */
  depth: { least: number; most: number };
  isFileOf(sessionId: string, name: string): boolean;
  /** Of several that are found, the one that its agent reads. By default that is the first. */
  choose?(paths: string[]): string | undefined;
}

/** Unlike an import this follows links, as the agent does. It reads no file. */
export function findByName({ depth, isFileOf, choose }: Naming): FindSession {
  return async (sessionId, root, findings) => {
    async function* search(folder: string, level: number): AsyncGenerator<string> {
      const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
        if (!isMissing(error)) findings.unreadable++;
        return [];
      });
      for (const entry of entries) {
        const path = join(folder, entry.name);
        findings.isInUse ||= !entry.name.startsWith(".");
        if (level >= depth.least && !entry.isDirectory() && isFileOf(sessionId, entry.name)) yield path;
        else if (level < depth.most && !entry.isFile()) yield* search(path, level + 1);
      }
    }
    const found: string[] = [];
    for await (const path of search(root, 0)) {
      if (!choose) return path;
      found.push(path);
    }
    return choose?.(found) ?? null;
  };
}
