// Questions about the machine's processes, and signals to them.
import { execFile } from "node:child_process";
import { readdir, readFile, readlink } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import psList, { type ProcessDescriptor } from "ps-list";
import { GRACE_MS } from "./grace.ts";

/** `ps` gives a start time to the second, from a boot time that is itself rounded. */
export const START_TIME_SLACK_MS = 3000;
const POLL_MS = 50;
const TCP_LISTEN = "0A";

interface Process {
  pid: number;
  parent: number;
  group: number;
  /** To the second. */
  startedAt: number;
}

/** This user's processes, with their command lines. There are none on a machine that has no `ps`. */
export function listOwnProcesses(): Promise<ProcessDescriptor[]> {
  return psList({ all: false }).catch(() => []);
}

/** Every process, with its group, which `ps-list` does not give. There are none on a machine that has no `ps`. */
export async function listProcesses(): Promise<Process[]> {
  const columns = ["pid=", "ppid=", "pgid=", "etime="].flatMap((column) => ["-o", column]);
  const { stdout } = await promisify(execFile)("ps", ["-A", ...columns]).catch(() => ({ stdout: "" }));
  const now = Date.now();
  return [...stdout.matchAll(/(\d+) +(\d+) +(\d+) +(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)/g)].map((match) => {
    const [, pid = 0, parent = 0, group = 0, days = 0, hours = 0, minutes = 0, seconds = 0] = match.map((part) =>
      Number(part ?? 0),
    );
    return { pid, parent, group, startedAt: now - (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000 };
  });
}

/** Whether any of them has a TCP port open. Only Linux can say that none has. */
export async function mayBeListening(pids: number[]): Promise<boolean> {
  if (process.platform !== "linux") return true;
  for (const pid of pids) {
    const tables = await Promise.all(
      ["tcp", "tcp6"].map((name) => readFile(`/proc/${pid}/net/${name}`, "utf8").catch(() => "")),
    );
    const rows = tables.flatMap((table) => table.split("\n")).map((row) => row.trim().split(/ +/));
    const listening = rows.filter((row) => row[3] === TCP_LISTEN).map((row) => `socket:[${row[9]}]`);
    for (const fd of await readdir(`/proc/${pid}/fd`).catch(() => [])) {
      if (listening.includes(await readlink(`/proc/${pid}/fd/${fd}`).catch(() => ""))) return true;
    }
  }
  return false;
}

export async function hasInEnvironment(pid: number, text: string): Promise<boolean> {
  return (await readFile(`/proc/${pid}/environ`).catch(() => "")).includes(text);
}

/** For Linux only. It waits up to `patienceMs`. A zombie counts as ended, since one can be listed for a while. */
export async function endsWithin(pid: number, patienceMs: number): Promise<boolean> {
  const hasEnded = async (): Promise<boolean> =>
    /^$|\) [ZX] /.test(await readFile(`/proc/${pid}/stat`, "utf8").catch(() => ""));
  const deadline = performance.now() + patienceMs;
  while (performance.now() < deadline && !(await hasEnded())) await sleep(POLL_MS);
  return hasEnded();
}

/** Waits until these processes have gone, or their grace is over. */
export async function untilGone(pids: number[]): Promise<void> {
  const patience = AbortSignal.timeout(GRACE_MS);
  while (signalAll(pids, 0) > 0 && !patience.aborted) await sleep(POLL_MS);
}

/** Gives how many of them there still were. A negative number names a process group. */
export function signalAll(pids: number[], signal: NodeJS.Signals | 0): number {
  return pids.filter((pid) => {
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  }).length;
}
