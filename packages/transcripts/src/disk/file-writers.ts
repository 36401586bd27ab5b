import { execFile } from "node:child_process";
import { constants, type Stats } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";

const LSOF_TIMEOUT_MS = 10_000;

/** The processes that have a file open for writing, as far as this user may know. */
export async function listWriters(path: string): Promise<number[]> {
  if (process.platform !== "linux") return askLsof(path);
  const file = await stat(path).catch(() => null);
  const writers: number[] = [];
  for (const pid of file ? await readdir("/proc") : []) {
    if (file && /^\d+$/.test(pid) && (await isWriting(pid, file))) writers.push(Number(pid));
  }
  return writers;
}

/** By the inode, since a process in a container knows the file by another path. */
async function isWriting(pid: string, file: Stats): Promise<boolean> {
  const holds = async (descriptor: string): Promise<boolean> => {
    const { dev, ino } = await stat(`/proc/${pid}/fd/${descriptor}`);
    if (dev !== file.dev || ino !== file.ino) return false;
    const [, flags = "0"] = /^flags:\s*(\d+)/m.exec(await readFile(`/proc/${pid}/fdinfo/${descriptor}`, "utf8")) ?? [];
    return (Number.parseInt(flags, 8) & (constants.O_WRONLY | constants.O_RDWR)) !== 0;
  };
  const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
  return (await Promise.all(descriptors.map((one) => holds(one).catch(() => false)))).includes(true);
}

/** It prints `p` and an id for each process, and then `a` and a mode for each descriptor. It fails if there are none. */
function askLsof(path: string): Promise<number[]> {
  return new Promise((resolve) => {
    execFile("lsof", ["-F", "pa", "--", path], { timeout: LSOF_TIMEOUT_MS }, (_, output) => {
      resolve(output.split(/^p/m).flatMap((fields) => (/^a[wu]/m.test(fields) ? Number.parseInt(fields, 10) : [])));
    });
  });
}
