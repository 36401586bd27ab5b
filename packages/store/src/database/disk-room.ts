import fs from "node:fs";
import { RejoinError } from "@rejoin/protocol";

/**
 * The embedded database takes no writes with less than this free. Its engine dies if its log cannot grow, and the
 * largest write needs up to two new 16 MiB segments of log, beside 16 MiB of its own.
 */
const RESERVED_BYTES = 64 * 1024 * 1024;

export function measureDisk(folder: string): { free: number; total: number } {
  const { bavail, blocks, bsize } = fs.statfsSync(folder);
  // Some network file systems give zero for every figure.
  return blocks > 0 ? { free: bavail * bsize, total: blocks * bsize } : { free: Infinity, total: Infinity };
}

export const isDiskFull = (folder: string): boolean => measureDisk(folder).free < RESERVED_BYTES;

/** So that a backup is never what fills the disk. */
export function assertRoomForBackup(folder: string, bytes: number): void {
  const lacking = bytes + RESERVED_BYTES - measureDisk(folder).free;
  if (lacking <= 0) return;
  const message = `A backup needs ${Math.ceil(lacking / 1e6)} MB more room in ${folder}.`;
  const remedy = "Make room, or stop the server and back up to another disk.";
  throw new RejoinError("conflict", `${message} ${remedy}`, { reason: "disk_full" });
}
