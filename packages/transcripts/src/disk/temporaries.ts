// The file that a restore writes beside its target, and then moves into place.
import { randomUUID } from "node:crypto";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { unlessMissing } from "./source-file.ts";
import { TEMPORARY_PREFIX } from "./walk.ts";

/** A container gives each of its runs the same process id, so that alone does not mark a temporary as this run's. */
const THIS_RUN = `${TEMPORARY_PREFIX}${process.pid}.${randomUUID()}`;

export const newTemporaryIn = (folder: string): string => join(folder, `${THIS_RUN}.${randomUUID()}`);

/** Those of restores that were killed. Another may be at work in the same folder, and its temporary is left. */
export async function clearAbandonedTemporaries(folder: string): Promise<void> {
  for (const name of (await unlessMissing(readdir(folder))) ?? []) {
    if (!name.startsWith(TEMPORARY_PREFIX) || name.startsWith(THIS_RUN)) continue;
    const pid = Number(name.slice(TEMPORARY_PREFIX.length).split(".")[0]);
    if (pid === process.pid || !isRunning(pid)) await rm(join(folder, name), { force: true });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    // It is another user's.
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
