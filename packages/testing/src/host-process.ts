import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 10;

/** A process that has died and waits to be reaped does not count. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Of the host that is running on a data folder. */
export function hostPidOf(dataDir: string): number | undefined {
  const file = join(dataDir, "host.json");
  const pid: number | undefined = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).pid : undefined;
  return pid && isRunning(pid) ? pid : undefined;
}

export async function killHostOf(dataDir: string): Promise<void> {
  const pid = hostPidOf(dataDir);
  if (!pid) return;
  process.kill(pid, "SIGKILL");
  while (isRunning(pid)) await sleep(POLL_MS);
}
