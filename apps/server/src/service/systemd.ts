import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import {
  type Definition,
  type Job,
  RESTART_DELAY_S,
  runTool,
  type ServiceManager,
  type ServiceState,
  tryTool,
} from "./manager.ts";

const NAMES: Record<Job, string> = { server: "rejoin", host: "rejoin-host" };

const systemctl = (...args: string[]): string => runTool("systemctl", "--user", ...args);
const userId = (): string => String(process.getuid?.());

/** Without lingering, a user's services end with their last session. */
const isLingering = (): boolean =>
  tryTool("loginctl", "show-user", userId(), "--property=Linger")?.trim() === "Linger=yes";

export class Systemd implements ServiceManager {
  readonly name = "systemd";
  readonly file: string;
  readonly logsCommand: string;
  readonly #job: Job;
  readonly #unit: string;

  constructor(job: Job) {
    this.#job = job;
    this.#unit = `${NAMES[job]}.service`;
    this.file = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd/user", this.#unit);
    this.logsCommand = `journalctl --user-unit ${this.#unit}`;
  }

  readState(): ServiceState {
    const { MainPID, ActiveState, SubState, UnitFileState } = readProperties(this.#unit);
    const warnings = [];
    if (UnitFileState !== "enabled") warnings.push('It will not start at login. Run "rejoin service restart".');
    if (!isLingering()) warnings.push(`It stops when you log out. Run "sudo loginctl enable-linger ${userId()}".`);
    return { pid: Number(MainPID) || null, detail: `${ActiveState} (${SubState})`, warnings };
  }

  async stop(): Promise<void> {
    if (readProperties(this.#unit).ActiveState !== "inactive") systemctl("stop", this.#unit);
  }

  async start(definition: Definition): Promise<string[]> {
    mkdirSync(dirname(this.file), { recursive: true });
    writeFileSync(this.file, unitFile(this.#job, definition));
    // By its path, which works even if the manager has another XDG_CONFIG_HOME than this shell.
    systemctl("enable", this.file);
    systemctl("daemon-reload");
    systemctl("start", this.#unit);
    if (isLingering() || tryTool("loginctl", "--no-ask-password", "enable-linger", userId()) === null) return [];
    return ['Your services now outlive your login, and start at boot. "loginctl disable-linger" undoes that.'];
  }

  remove(): void {
    if (readProperties(this.#unit).UnitFileState) systemctl("disable", this.#unit);
    rmSync(this.file, { force: true });
    systemctl("daemon-reload");
  }
}

function readProperties(unit: string): Record<string, string | undefined> {
  try {
    const shown = systemctl("show", unit, "--property=MainPID,ActiveState,SubState,UnitFileState");
    return Object.fromEntries(shown.split("\n").map((line) => line.split("=")));
  } catch (cause) {
    const advice =
      'Log in directly, without su or sudo. Where there is no systemd, have a supervisor run "rejoin serve".';
    throw new Error(`Your user's systemd cannot be reached. ${(cause as Error).message}\n${advice}`, { cause });
  }
}

function unitFile(job: Job, { command, variables, stopTimeoutS }: Definition): string {
  // Only a command line expands variables. Its first word may hold no quote or backslash, so `env` takes that place.
  const words = ["/usr/bin/env", ...command].map((word) => quoted(word.replaceAll("$", () => "$$")));
  const assignments = Object.entries(variables).map(([name, value]) => quoted(`${name}=${value}`));
  // So that at a shutdown the host is stopped first, while it can still save what its panes are running.
  const order = job === "host" ? `After=${NAMES.server}.service\n` : "";
  return `# "rejoin service" writes this file. To add to it, run "systemctl --user edit ${NAMES[job]}".
[Unit]
Description=Rejoin's ${job}
${order}StartLimitIntervalSec=0

[Service]
ExecStart=${words.join(" ")}
Environment=${assignments.join(" ")}
SyslogIdentifier=${NAMES[job]}
Restart=always
RestartSec=${RESTART_DELAY_S[job]}
TimeoutStopSec=${stopTimeoutS}
# The main process alone gets SIGTERM, so that it can end the others in good order.
KillMode=mixed
# A program in a pane that runs out of memory must not take the rest along.
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}

/** systemd reads JSON's escapes, and takes a percent sign for a specifier. */
function quoted(word: string): string {
  return JSON.stringify(word).replaceAll("%", "%%");
}
