// Only Linux gives another process's arguments one by one. Elsewhere they could not be quoted exactly, so nothing is captured.
import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { Capture } from "@rejoin/store";

interface Status {
  pid: number;
  parent: number;
  group: number;
  /** The process group that has the terminal. */
  foreground: number;
}

/** What a shell is running, or null if it is at its prompt. A job that cannot be run again exactly has no `argv`. */
export function captureForeground(shellPid: number): Capture | null {
  const foreground = statusOf(shellPid)?.foreground;
  if (!foreground || foreground === shellPid) return null;
  const statuses = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && statusOf(Number(name))) || []);
  const [job, ...piped] = statuses.filter(({ parent, group }) => parent === shellPid && group === foreground);
  if (!job) return null;
  try {
    const cwd = readlinkSync(`/proc/${shellPid}/cwd`);
    const words = readFileSync(`/proc/${job.pid}/cmdline`);
    const argv = piped.length > 0 || !isUtf8(words) ? [] : argvOf(words.toString());
    // A loop or a function runs in a copy of the shell, which says nothing of it.
    return { argv: words.equals(readFileSync(`/proc/${shellPid}/cmdline`)) ? [] : argv, cwd };
  } catch {
    // It has ended meanwhile.
    return null;
  }
}

/** A program that retitles itself, as npm does, writes over its arguments and pads them with NULs. */
export function argvOf(cmdline: string): string[] {
  const [first = "", ...rest] = cmdline.replace(/\0$/, "").split("\0");
  const isTitle = rest.every((word) => word === "") && (rest.length > 1 || /^[^/]* /.test(first));
  return isTitle ? first.split(" ").filter(Boolean) : [first, ...rest];
}

function statusOf(pid: number): Status | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The program's name comes first, in brackets, and can hold anything.
    const [, parent, group, , , foreground] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { pid, parent: Number(parent), group: Number(group), foreground: Number(foreground) };
  } catch {
    return null;
  }
}
