import { execFile } from "node:child_process";
import { readdir, readFile, readlink } from "node:fs/promises";
import { promisify } from "node:util";

const TCP_LISTEN = "0A";

interface Process {
  pid: number;
  parent: number;
  group: number;
  /** To the second. */
  startedAt: number;
}

/** None, on a machine that has no `ps`. */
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
