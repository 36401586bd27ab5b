// Only Linux gives another process's arguments one by one. Elsewhere they could not be quoted exactly, so nothing is captured.
import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import type { Capture } from "@rejoin/link";

const MAX_SCRIPT_BYTES = 1024 * 1024;

interface Status {
  pid: number;
  parent: number;
  group: number;
  session: number;
  /** The process group that has the terminal. */
  foreground: number;
}

export const CAN_SEE_JOBS = process.platform === "linux";

/** The process group that has a shell's terminal, which at the prompt is the shell's own. Null if there is no telling. */
export function foregroundGroup(shellPid: number): number | null {
  const group = statusOf(shellPid)?.foreground ?? 0;
  return group > 0 ? group : null;
}

/** What a shell is running, or null if it is at its prompt. A job whose words cannot be known exactly has no `argv`. */
export function foregroundJob(shellPid: number): (Capture & { env: NodeJS.ProcessEnv }) | null {
  const foreground = foregroundGroup(shellPid);
  if (!foreground || foreground === shellPid) return null;
  const [job, ...piped] = listStatuses().filter(({ parent, group }) => parent === shellPid && group === foreground);
  if (!job) return null;
  try {
    const cwd = readlinkSync(`/proc/${shellPid}/cwd`);
    const words = readFileSync(`/proc/${job.pid}/cmdline`);
    const env = parseEnvironment(readFileSync(`/proc/${job.pid}/environ`, "utf8"));
    // A loop or a function runs in a copy of the shell, which says nothing of it.
    const isUnknown = piped.length > 0 || !isUtf8(words) || words.equals(readFileSync(`/proc/${shellPid}/cmdline`));
    const terminal = [readlinkSync(`/proc/${shellPid}/fd/0`), "/dev/tty"];
    const isRedirected = [0, 1, 2].some((fd) => !terminal.includes(readlinkSync(`/proc/${job.pid}/fd/${fd}`)));
    return { argv: isUnknown ? [] : argvOf(words.toString(), launcherOf(env._)), cwd, env, isRedirected };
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
function launcherOf(script = ""): string {
  const file = script.startsWith("/") && statSync(script, { throwIfNoEntry: false });
  if (!file || file.size > MAX_SCRIPT_BYTES) return "";
  const interpreter = /^#! ?(?:\S*\/env )?(.+)/.exec(readFileSync(script, "utf8"))?.[1];
  return interpreter ? `${interpreter} ${script}` : "";
}

/** The process groups of a shell's jobs, in the foreground or not. */
export function jobGroups(shellPid: number): number[] {
  const groups = listStatuses().flatMap(({ session, group }) =>
    session === shellPid && group !== shellPid ? group : [],
  );
  return [...new Set(groups)];
}

function listStatuses(): Status[] {
  return CAN_SEE_JOBS
    ? readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && statusOf(Number(name))) || [])
    : [];
}

/** From the entries of `environ` or `env -0`. */
export function parseEnvironment(entries: string): NodeJS.ProcessEnv {
  return Object.fromEntries(entries.split("\0").flatMap((entry) => (entry ? [entry.split(/=(.*)/s, 2)] : [])));
}

function statusOf(pid: number): Status | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The program's name comes first, in brackets, and can hold anything.
    const [, parent, group, session, , foreground] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return {
      pid,
      parent: Number(parent),
      group: Number(group),
      session: Number(session),
      foreground: Number(foreground),
    };
  } catch {
    return null;
  }
}
