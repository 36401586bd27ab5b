import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { tryLock } from "fs-native-extensions";

/**
 * PGlite does not lock its folder, and two processes in one lose rows silently. This lock is the kernel's: a crash
 * releases it, and a sleep does not.
 */
export function lockFolder(folder: string): () => void {
  // A file of its own, because Windows lets nobody else read the locked one.
  const holderFile = join(folder, "database.holder");
  const descriptor = openSync(join(folder, "database.lock"), "a");
  if (!tryLock(descriptor)) {
    closeSync(descriptor);
    const holder = readFileSync(holderFile, { encoding: "utf8", flag: "a+" });
    throw new Error(`Another Rejoin (${holder}) is using ${folder}. Stop it, or choose another data folder.`);
  }
  writeFileSync(holderFile, `process ${process.pid} on ${hostname()}`);
  return () => closeSync(descriptor);
}
