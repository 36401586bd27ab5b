import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { until } from "../until.ts";

export const MEMORY_PROBE_FLAGS = ["--import", new URL("memory-probe.js", import.meta.url).href];

/** Of a server that was started with `MEMORY_PROBE_FLAGS`. */
export async function memoryAfterCollecting(pid: number, home: string): Promise<NodeJS.MemoryUsage> {
  const file = join(home, "memory.json");
  rmSync(file, { force: true });
  process.kill(pid, "SIGUSR2");
  if (!(await until(() => existsSync(file), 30_000))) throw new Error("The server did not report its memory.");
  return JSON.parse(readFileSync(file, "utf8"));
}
