import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "plist";
import { quote } from "shell-quote";
import {
  type Definition,
  RESTART_DELAY_S,
  runTool,
  type ServiceManager,
  type ServiceState,
  tryTool,
} from "./manager.ts";

const LABEL = "local.rejoin";
const POLL_MS = 200;

export class Launchd implements ServiceManager {
  readonly name = "launchd";
  readonly file = join(homedir(), "Library/LaunchAgents", `${LABEL}.plist`);
  readonly #log = join(homedir(), "Library/Logs/rejoin/service.log");
  readonly logsCommand = quote(["tail", this.#log]);
  readonly #domain = `gui/${process.getuid?.()}`;
  readonly #target = `${this.#domain}/${LABEL}`;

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

  start({ command, variables, stopTimeoutS }: Definition): string[] {
    const job = {
      Label: LABEL,
      ProgramArguments: command,
      EnvironmentVariables: variables,
      KeepAlive: true,
      ThrottleInterval: RESTART_DELAY_S,
      ExitTimeOut: stopTimeoutS,
      // Any other type has its CPU and disk throttled, and so would its terminals.
      ProcessType: "Interactive",
      StandardOutPath: this.#log,
      StandardErrorPath: this.#log,
    };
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
