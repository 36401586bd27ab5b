import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "plist";
import { quote } from "shell-quote";
import {
  type Definition,
  type Job,
  RESTART_DELAY_S,
  runTool,
  type ServiceManager,
  type ServiceState,
  tryTool,
} from "./manager.ts";

const LABELS: Record<Job, string> = { server: "local.rejoin", host: "local.rejoin.host" };
const POLL_MS = 200;

export class Launchd implements ServiceManager {
  readonly name = "launchd";
  readonly file: string;
  readonly #log = join(homedir(), "Library/Logs/rejoin/service.log");
  readonly logsCommand = quote(["tail", this.#log]);
  readonly #domain = `gui/${process.getuid?.()}`;
  readonly #job: Job;
  readonly #target: string;

  constructor(job: Job) {
    this.#job = job;
    this.file = join(homedir(), "Library/LaunchAgents", `${LABELS[job]}.plist`);
    this.#target = `${this.#domain}/${LABELS[job]}`;
  }

  readState(): ServiceState {
    const printed = this.#print();
    if (printed === null && tryTool("launchctl", "print", this.#domain) === null) {
      throw new Error("launchd has no desktop session for your user. Log in at the Mac's screen first.");
    }
    // The job's own fields are indented once, and those of its parts further.
    const field = (name: string): string | undefined => new RegExp(`^\\t${name} = (.*)$`, "m").exec(printed ?? "")?.[1];
    return { pid: Number(field("pid")) || null, detail: field("state") ?? "not loaded", warnings: [] };
  }

  async stop(): Promise<void> {
    if (this.#print() === null) return;
    try {
      runTool("launchctl", "bootout", this.#target);
    } catch (error) {
      if (!/in progress/.test((error as Error).message)) throw error;
    }
    // It returns before the job has ended, and `bootstrap` fails until then. launchd kills one that takes too long.
    while (this.#print() !== null) await sleep(POLL_MS);
  }

  async start({ command, variables, stopTimeoutS }: Definition): Promise<string[]> {
    const job = {
      Label: LABELS[this.#job],
      ProgramArguments: command,
      EnvironmentVariables: variables,
      KeepAlive: true,
      ThrottleInterval: RESTART_DELAY_S[this.#job],
      ExitTimeOut: stopTimeoutS,
      // Any other type has its CPU and disk throttled, and so would its terminals.
      ProcessType: "Interactive",
      StandardOutPath: this.#log,
      StandardErrorPath: this.#log,
    };
    // launchd reads a definition only as it loads a job, so one that has changed must be stopped.
    if (this.readState().pid && existsSync(this.file) && readFileSync(this.file, "utf8") === build(job)) return [];
    await this.stop();
    for (const file of [this.file, this.#log]) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // launchd refuses one that others can write to.
    writeFileSync(this.file, build(job), { mode: 0o644 });
    runTool("launchctl", "enable", this.#target);
    runTool("launchctl", "bootstrap", this.#domain, this.file);
    return [];
  }

  remove(): void {
    rmSync(this.file, { force: true });
  }

  #print(): string | null {
    return tryTool("launchctl", "print", this.#target);
  }
}
