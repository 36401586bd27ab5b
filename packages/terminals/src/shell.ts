import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cancel, type Clock, Listeners, type TerminalSize } from "@rejoin/protocol";
import type { IPty, spawn } from "node-pty";
import { foregroundGroup, jobGroups } from "./foreground.ts";
import { Screen } from "./screen.ts";

export type SpawnPty = typeof spawn;

const FIRST_SIZE = { cols: 100, rows: 30 };
/** About 1.3 MB a second. Past that the program waits, as on a slow line, and the host's one thread is left for others. */
const RATION = { length: 64 * 1024, ms: 50 };
/** A command is typed once the shell has printed something, or has had this long to. */
const PROMPT_PATIENCE_MS = 1000;
const HANGUP_PATIENCE_MS = 2000;
const HANGUP_POLL_MS = 10;
/** A terminal takes a line of 1,024 bytes at least. A line editor would act on a control character, and on `!`. */
const TYPEABLE = /^[ "-~]{1,1000}$/;
const COMMAND_VARIABLE = "REJOIN_COMMAND";

export interface ShellOptions {
  spawnPty: SpawnPty;
  cwd: string;
  env: NodeJS.ProcessEnv;
  command: string | null;
  /** The command is typed with no Enter after it. */
  isHeld: boolean;
  /** False where `env` is a terminal's own, whose PATH a profile would reset. */
  isLogin: boolean;
  clock: Clock;
}

export function shellProgram(env: NodeJS.ProcessEnv): string {
  return env.SHELL && existsSync(env.SHELL) ? env.SHELL : "/bin/sh";
}

/** A shell on a PTY. A command is typed into it, so it has job control and history, and the shell outlives it. */
export class Shell {
  /** Each piece of output, once it is on the screen. */
  readonly drawn = new Listeners<string>();
  readonly resized = new Listeners<TerminalSize>();
  readonly screen: Screen;
  /** Resolves with the signal that ended it, or with zero. */
  readonly exited: Promise<number>;
  /** What it was started with. */
  readonly env: NodeJS.ProcessEnv;
  /** A viewer has pressed Enter in it. */
  hasTakenLine = false;
  readonly #pty: IPty;
  readonly #isHeld: boolean;
  readonly #clock: Clock;
  /** Input waits here until the command has been typed. */
  #typedAhead: string | null = null;
  #cancelTyping: Cancel | undefined;
  #cancelRation: Cancel | undefined;
  #rationUsed = 0;
  #undrawn = 0;
  #isAlive = true;

  constructor({ spawnPty, cwd, env, command, isHeld, isLogin, clock }: ShellOptions) {
    const isTypeable = command === null || TYPEABLE.test(command);
    const variables = { ...env, COLORTERM: "truecolor", ...(!isTypeable && { [COMMAND_VARIABLE]: command }) };
    this.#clock = clock;
    this.env = env;
    this.#isHeld = isHeld;
    this.#pty = spawnPty(shellProgram(env), isLogin ? ["-l"] : [], {
      name: "xterm-256color",
      cwd,
      env: variables,
      ...FIRST_SIZE,
    });
    this.screen = new Screen(FIRST_SIZE, (reply) => this.#send(reply));
    this.#pty.onData((data) => this.#draw(data, () => this.#type()));
    this.exited = new Promise((resolve) => {
      this.#pty.onExit(({ signal = 0 }) => {
        this.#isAlive = false;
        this.#cancelTyping?.();
        this.#cancelRation?.();
        this.screen.write("", () => resolve(signal));
      });
    });
    if (command === null) return;
    this.#typedAhead = `${isTypeable ? command : `eval "$${COMMAND_VARIABLE}"`}${isHeld ? "" : "\r"}`;
    if (isHeld && !isTypeable) this.note(`${COMMAND_VARIABLE} holds: ${command}`);
    this.#cancelTyping = clock.after(PROMPT_PATIENCE_MS, () => this.#type());
  }

  get pid(): number {
    return this.#pty.pid;
  }

  /** A line of Rejoin's own, which the shell does not see. */
  note(words: string): void {
    this.#draw(`\x1b[2m[${words.replace(/\p{Cc}/gu, " ")}]\x1b[0m\r\n`);
  }

  write(input: string): void {
    this.hasTakenLine ||= /[\r\n]/.test(input);
    if (this.#typedAhead === null) this.#send(input);
    // An Enter that was meant for the program that was here must not run a command that nobody has seen yet.
    else if (!this.#isHeld) this.#typedAhead += input;
  }

  resize(size: TerminalSize): void {
    const { cols, rows } = this.screen.size;
    if (!this.#isAlive || (size.cols === cols && size.rows === rows)) return;
    this.screen.resize(size);
    this.resized.emit(size);
    try {
      this.#pty.resize(size.cols, size.rows);
    } catch {
      // The PTY is closed a moment before its exit is reported.
    }
  }

  /** As when a terminal's window is closed. Only a background job that ignores the hangup, as under nohup, is left. */
  async hangUp(): Promise<void> {
    if (!this.#isAlive) return;
    const foreground = foregroundGroup(this.pid);
    // Not every shell passes it on.
    for (const group of jobGroups(this.pid)) signalGroup(group, "SIGHUP");
    this.#pty.kill("SIGHUP");
    const isJobLeft = (): boolean => foreground !== null && foreground !== this.pid && signalGroup(foreground, 0);
    const patience = AbortSignal.timeout(HANGUP_PATIENCE_MS);
    while ((this.#isAlive || isJobLeft()) && !patience.aborted) await sleep(HANGUP_POLL_MS);
    if (foreground && isJobLeft()) signalGroup(foreground, "SIGKILL");
    if (this.#isAlive) this.#pty.kill("SIGKILL");
    await this.exited;
  }

  #send(input: string): void {
    if (this.#isAlive) this.#pty.write(input);
  }

  #draw(data: string, onDrawn?: () => void): void {
    this.#undrawn += data.length;
    this.screen.write(data, () => {
      this.#undrawn -= data.length;
      this.drawn.emit(data);
      onDrawn?.();
      this.#pace();
    });
    this.#rationUsed += data.length;
    this.#cancelRation ??= this.#clock.after(RATION.ms, () => {
      this.#cancelRation = undefined;
      this.#rationUsed = 0;
      this.#pace();
    });
    this.#pace();
  }

  #pace(): void {
    if (Math.max(this.#rationUsed, this.#undrawn) >= RATION.length) this.#pty.pause();
    else this.#pty.resume();
  }

  #type(): void {
    const input = this.#typedAhead;
    this.#typedAhead = null;
    this.#cancelTyping?.();
    if (input) this.#send(input);
  }
}

/** False if it has gone. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}
