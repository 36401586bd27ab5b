import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import type { ProcessDescriptor } from "ps-list";
import { withinGrace } from "./grace.ts";
import { hasInEnvironment, listOwnProcesses, START_TIME_SLACK_MS, signalAll } from "./process-table.ts";

const KEPT_ERROR_LENGTH = 4000;
/** Every process that an agent starts inherits this variable, whose value names the tree. */
export const MARK_VARIABLE = "REJOIN_AGENT_RUN";
/**
 * A shell that waits for its input to end, which happens however the host dies, and then ends the agent's process
 * group. Some agents would otherwise carry on alone.
 */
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

  /**
   * The process group is not enough, since agents give each command a group of its own. Nor is descent, since a
   * command's child can outlive it. So a member is whatever carries the mark, or descends from a member.
   */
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

  /** Always false except on Linux, which alone shows another process's variables. */
  async #isMarked({ pid, startTime }: ProcessDescriptor): Promise<boolean> {
    if (Number(startTime) < this.#startedAt - START_TIME_SLACK_MS) return false;
    return hasInEnvironment(pid, this.#mark);
  }
}

/** The end of a program's error output, which is where the cause usually is. */
export function lastWords(output: string): string {
  const lines = stripVTControlCharacters(output).split("\n");
  const telling = lines.filter((line) => /\w/.test(line) && !/^\s+at |^Node\.js v|A complete log/.test(line));
  return telling.slice(-4).join(" ").replace(/\s+/g, " ").trim().slice(-500);
}
