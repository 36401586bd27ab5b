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
  const temporaryFolder = join(dataFolder, "rollback-temporary");
  const removeTemporary = (): void => rmSync(temporaryFolder, { recursive: true, force: true });
  try {
    removeTemporary();
    const summary = await loadArchive(file, { ...options, location: { folder: temporaryFolder } });
    const cluster = clusterIn(dataFolder);
    const time = new Date(options.clock.now()).toISOString().replaceAll(":", "-");
    const setAside = lstatSync(cluster, { throwIfNoEntry: false }) ? `${cluster}-set-aside-${time}` : null;
    if (setAside) renameSync(cluster, setAside);
    renameSync(clusterIn(temporaryFolder), cluster);
    syncPath(dataFolder);
    return { ...summary, setAside };
  } finally {
    removeTemporary();
    unlock();
  }
}
