// Only Linux gives another process's arguments one by one. Elsewhere they could not be quoted exactly, so nothing is captured.
import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import type { Capture } from "@rejoin/store";

const MAX_SCRIPT_BYTES = 1024 * 1024;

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
    const argv = piped.length > 0 || !isUtf8(words) ? [] : argvOf(words.toString(), launcherOf(job.pid));
    // A loop or a function runs in a copy of the shell, which says nothing of it.
    return { argv: words.equals(readFileSync(`/proc/${shellPid}/cmdline`)) ? [] : argv, cwd };
  } catch {
    // It has ended meanwhile.
    return null;
  }
}

/**
 * A program that retitles itself writes over its arguments, and npm then leaves out its flags. Their length is still
 * there, so a title is believed only if it accounts for all of that, after the `launcher` in place of its name.
 */
export function argvOf(cmdline: string, launcher = ""): string[] {
  const [first = "", ...rest] = cmdline.replace(/\0$/, "").split("\0");
  const isTitle = rest.every((word) => word === "") && (rest.length > 1 || /^[^/]* /.test(first));
  if (!isTitle) return [first, ...rest];
  const [name = "", ...words] = first.split(" ");
  return launcher && [launcher, ...words, ""].join(" ").length === cmdline.length ? [name, ...words] : [];
}

/** The words before a script's own arguments: its interpreter, as its first line names that, and its path, which a shell puts in `_`. */
function launcherOf(pid: number): string {
  const script = /(?:^|\0)_=(\/[^\0]+)/.exec(readFileSync(`/proc/${pid}/environ`, "utf8"))?.[1];
  if (!script || (statSync(script, { throwIfNoEntry: false })?.size ?? Number.POSITIVE_INFINITY) > MAX_SCRIPT_BYTES)
    return "";
  const interpreter = /^#! ?(?:\S*\/env )?(.+)/.exec(readFileSync(script, "utf8"))?.[1];
  return interpreter ? `${interpreter} ${script}` : "";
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
