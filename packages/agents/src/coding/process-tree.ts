import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import listProcesses, { type ProcessDescriptor } from "ps-list";

/** For a process to save its work and go. It is real time, whatever clock the server is given. */
const GRACE_MS = 2000;
const KEPT_ERROR_LENGTH = 4000;
/** `ps` gives a start time to the second, from a boot time that is itself rounded. */
export const START_TIME_SLACK_MS = 3000;
const MARK_VARIABLE = "REJOIN_AGENT_RUN";
const ENDING_POLL_MS = 50;
/** Its input ends when Rejoin does, however that happens. Some agents would otherwise carry on alone. */
const KEEPER = 'read _; kill -s TERM -- "-$0"; sleep 2; kill -s KILL -- "-$0"';

/** A program, and all that it starts. */
export class ProcessTree {
  readonly root: ChildProcessWithoutNullStreams;
  /** Resolves, with how it went, once the program has ended or has failed to start. */
  readonly exited: Promise<string>;
  readonly #closed: Promise<unknown>;
  readonly #keeper: ChildProcess | undefined;
  readonly #mark = randomUUID();
  readonly #startedAt = Date.now();
  #errorOutput = "";

  constructor([file, ...args]: [string, ...string[]], cwd: string, env: NodeJS.ProcessEnv) {
    const root = spawn(file, args, { cwd, env: { ...env, [MARK_VARIABLE]: this.#mark }, detached: true });
    this.root = root;
    this.exited = new Promise((resolve) => {
      root.on("error", ({ message }) => resolve(message));
      root.on("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
    this.#closed = new Promise((resolve) => root.on("close", resolve));
    root.stdin.on("error", () => {});
    root.stderr.setEncoding("utf8").on("data", (text) => {
      this.#errorOutput = (this.#errorOutput + text).slice(-KEPT_ERROR_LENGTH);
    });
    if (!root.pid) return;
    this.#keeper = spawn("/bin/sh", ["-c", KEEPER, String(root.pid)], {
      env: { PATH: "/usr/bin:/bin" },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    }).on("error", () => {});
  }

  get lastWords(): string {
    return lastWords(this.#errorOutput);
  }

  /** Agents run commands in groups of their own, and a command's child can outlive it, so neither link is enough. */
  async members(): Promise<number[]> {
    const processes = await listOwnProcesses();
    const isAlive = this.root.exitCode === null && this.root.signalCode === null;
    const members = new Set(isAlive && this.root.pid ? [this.root.pid] : []);
    for (const one of processes) if (await this.#isMarked(one)) members.add(one.pid);
    for (const parent of members) for (const { pid, ppid } of processes) if (ppid === parent) members.add(pid);
    return [...members];
  }

  /** `windDown` is the program's chance to stop by itself. */
  async end(windDown?: () => Promise<unknown>): Promise<void> {
    const group = this.root.pid ? [-this.root.pid] : [];
    // Listed first, since a child whose parent has gone is no longer its descendant.
    const members = await this.members();
    if (windDown) await withinGrace(windDown());
    this.root.stdin.end();
    signalAll([...group, ...members], "SIGTERM");
    await withinGrace(this.#closed);
    signalAll([...group, ...members, ...(await this.members())], "SIGKILL");
    await this.exited;
    this.#keeper?.kill("SIGKILL");
  }

  /** Only Linux can say. */
  async #isMarked({ pid, startTime }: ProcessDescriptor): Promise<boolean> {
    if (Number(startTime) < this.#startedAt - START_TIME_SLACK_MS) return false;
    return hasInEnvironment(pid, this.#mark);
  }
}

/** Whether a process has ended since it was listed. A killed host's agent is waited for, since the next host is quicker. */
export async function endsSoon(pid: number): Promise<boolean> {
  if (process.platform !== "linux") return false;
  const patience = AbortSignal.timeout(2 * GRACE_MS);
  const isLeftover = await hasInEnvironment(pid, MARK_VARIABLE);
  // One whose parent has died can be listed for a while after its own end, as a zombie.
  const hasEnded = async (): Promise<boolean> =>
    /^$|\) [ZX] /.test(await readFile(`/proc/${pid}/stat`, "utf8").catch(() => ""));
  while (isLeftover && !patience.aborted && !(await hasEnded())) await sleep(ENDING_POLL_MS);
  return hasEnded();
}

async function hasInEnvironment(pid: number, text: string): Promise<boolean> {
  return (await readFile(`/proc/${pid}/environ`).catch(() => "")).includes(text);
}

/** None, on a machine that has no `ps`. */
export function listOwnProcesses(): Promise<ProcessDescriptor[]> {
  return listProcesses({ all: false }).catch(() => []);
}

/** The end of a program's error output, which is where the cause usually is. */
export function lastWords(output: string): string {
  const lines = stripVTControlCharacters(output).split("\n");
  const telling = lines.filter((line) => /\w/.test(line) && !/^\s+at |^Node\.js v|A complete log/.test(line));
  return telling.slice(-4).join(" ").replace(/\s+/g, " ").trim().slice(-500);
}

export function withinGrace(work: Promise<unknown>, ms = GRACE_MS): Promise<unknown> {
  return Promise.race([work.catch(() => {}), sleep(ms, null, { ref: false })]);
}

/** Or until their grace is over. */
export async function untilGone(pids: number[]): Promise<void> {
  const patience = AbortSignal.timeout(GRACE_MS);
  while (signalAll(pids, 0) > 0 && !patience.aborted) await sleep(ENDING_POLL_MS);
}

/** Gives how many of them there still were. */
export function signalAll(pids: number[], signal: NodeJS.Signals | 0): number {
  return pids.filter((pid) => {
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  }).length;
}
