import { access, constants, readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Folder } from "@rejoin/link";
import { RejoinError, type RouteReply } from "@rejoin/protocol";
import { resolveRoot } from "@rejoin/transcripts";

const MAX_LISTED_FOLDERS = 1000;

export async function findFolder(given: string): Promise<Folder> {
  const path = await resolveRoot(given);
  const isForbidden = await access(path, constants.X_OK).then(
    () => false,
    ({ code }) => code === "EACCES",
  );
  return { path, exists: await isFolder(path), isForbidden };
}

/** Those that begin with a dot come last. */
export async function listFolders(given: string): Promise<RouteReply<"listFolders">> {
  const path = await resolveRoot(given);
  const entries = await readdir(path, { withFileTypes: true }).catch(({ code }: NodeJS.ErrnoException) => {
    if (code === "ENOENT" || code === "ENOTDIR") throw new RejoinError("not_found", `${given} is not a folder.`);
    throw new RejoinError("conflict", `${given} cannot be read (${code}).`);
  });
  const names: string[] = [];
  for (const entry of entries) {
    if (entry.isDirectory() || (entry.isSymbolicLink() && (await isFolder(join(path, entry.name)))))
      names.push(entry.name);
  }
  const isHidden = (name: string): number => Number(name.startsWith("."));
  names.sort((a, b) => isHidden(a) - isHidden(b) || a.localeCompare(b, "en", { numeric: true }));
  return {
    path,
    parent: dirname(path) === path ? null : dirname(path),
    names: names.slice(0, MAX_LISTED_FOLDERS),
    hasMore: names.length > MAX_LISTED_FOLDERS,
  };
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => null))?.isDirectory() ?? false;
}
