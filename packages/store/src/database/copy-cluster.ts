import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { CONTROL_FILE, LOG_FOLDER } from "./cluster-folder.ts";

const READ_BYTES = 512 * 1024;

/**
 * Copies an embedded database while it is being written to, as PostgreSQL's own base backups do:
 *
 * 1. The data files are copied. They may be torn, and of different ages.
 * 2. The log is copied. A change is logged before its page is written, so it covers all that step 1 saw.
 * 3. Opening the copy replays the log from the last checkpoint. That mends every page, since a page's first change
 *    after a checkpoint logs the whole of it, and ends at one moment.
 *
 * A checkpoint in between would drop log that step 3 needs, so the caller holds those off.
 */
export async function copyCluster(source: string, target: string): Promise<void> {
  const checkpoint = await readFile(join(source, CONTROL_FILE));
  await copyFolder(source, target, LOG_FOLDER);
  await copyFolder(join(source, LOG_FOLDER), join(target, LOG_FOLDER));
  if (!checkpoint.equals(await readFile(join(source, CONTROL_FILE)))) {
    throw new Error("The database restarted while it was being copied.");
  }
}

async function copyFolder(source: string, target: string, except?: string): Promise<void> {
  await mkdir(target, { recursive: true, mode: 0o700 });
  for (const entry of await readdir(source, { withFileTypes: true })) {
    if (entry.name === except) continue;
    const [from, to] = [join(source, entry.name), join(target, entry.name)];
    if (entry.isDirectory()) await copyFolder(from, to);
    else await copyFile(from, to).catch(unlessGone);
  }
}

/** Not Node's own, which expects the size that a file had at first, while a vacuum may shorten one. */
function copyFile(from: string, to: string): Promise<void> {
  return pipeline(createReadStream(from, { highWaterMark: READ_BYTES }), createWriteStream(to));
}

/** A query's temporary files come and go. */
function unlessGone(error: NodeJS.ErrnoException): void {
  if (error.code !== "ENOENT") throw error;
}
