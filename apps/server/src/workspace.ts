import { realpathSync, statSync } from "node:fs";
import { RejoinError } from "@rejoin/protocol";

/** With its links resolved, which is how agents record it. */
export function resolveWorkspace(dir: string): string {
  try {
    const path = realpathSync(dir);
    if (statSync(path).isDirectory()) return path;
  } catch {
    // Whatever the cause, the remedy is another folder.
  }
  throw new RejoinError("invalid_query", `The workspace ${dir} is not a folder.`);
}
