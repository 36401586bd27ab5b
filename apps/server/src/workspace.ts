import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { RejoinError } from "@rejoin/protocol";

/** With its links resolved, which is how agents record it. */
export function resolveWorkspace(dir: string, from = "."): string {
  try {
    const path = realpathSync(resolve(from, dir.replace(/^~(?=$|\/)/, homedir)));
    if (statSync(path).isDirectory()) return path;
  } catch {
    // Whatever the cause, the remedy is another folder.
  }
  throw new RejoinError("invalid_query", `The workspace ${dir} is not a folder.`);
}
