import { lstatSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { clusterIn, syncPath } from "../database/cluster-folder.ts";
import type { ArchiveSummary } from "./format.ts";
import { type LoadOptions, loadArchive } from "./load.ts";

export interface RolledBack extends ArchiveSummary {
  /** Where the database that was there is now. */
  setAside: string | null;
}

/** Puts an archive in the place of the embedded database, which is kept. Nothing is moved until the archive has loaded. */
export async function rollBack(
  file: string,
  dataFolder: string,
  options: Omit<LoadOptions, "location">,
): Promise<RolledBack> {
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  const unlock = (await import("../database/folder-lock.ts")).lockFolder(dataFolder);
  const draftFolder = join(dataFolder, "rollback-draft");
  const removeDraft = (): void => rmSync(draftFolder, { recursive: true, force: true });
  try {
    removeDraft();
    const summary = await loadArchive(file, { ...options, location: { folder: draftFolder } });
    const cluster = clusterIn(dataFolder);
    const time = new Date(options.clock.now()).toISOString().replaceAll(":", "-");
    const setAside = lstatSync(cluster, { throwIfNoEntry: false }) ? `${cluster}-set-aside-${time}` : null;
    if (setAside) renameSync(cluster, setAside);
    renameSync(clusterIn(draftFolder), cluster);
    syncPath(dataFolder);
    return { ...summary, setAside };
  } finally {
    removeDraft();
    unlock();
  }
}
