import { readdirSync, readFileSync } from "node:fs";

/** Linux reports times in hundredths of a second, whatever its own tick. */
const TICK_MS = 10;

function statOf(pid: number | string): { parent: number; cpuMs: number } | undefined {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The command's name comes first, and may hold spaces.
    const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
    // User and system time, of the process and then of the children that it has waited for.
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    return { parent: Number(fields[1]), cpuMs: ticks * TICK_MS };
  } catch {
    return undefined;
  }
}

/** Of all the threads of a process and of its children, whether they still run or have ended. */
export function cpuMsOfFamily(pid: number): number {
  const own = statOf(pid);
  if (!own) throw new Error(`The CPU time of process ${pid} cannot be read. It has ended, or this is not Linux.`);
  return readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry))
    .map(statOf)
    .reduce((sum, stat) => sum + (stat?.parent === pid ? stat.cpuMs : 0), own.cpuMs);
}
