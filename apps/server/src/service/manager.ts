import { spawnSync } from "node:child_process";

/** A manager ends all of a job's processes with it, so the host is a job of its own. */
export type Job = "server" | "host";

/** Any user can ask a service manager for this, so it holds no secret. */
export interface Definition {
  command: string[];
  variables: Record<string, string>;
  /** From SIGTERM to SIGKILL. */
  stopTimeoutS: number;
}

export interface ServiceState {
  pid: number | null;
  /** In the manager's own words. */
  detail: string;
  /** What could stop it later, or keep it from starting again. */
  warnings: string[];
}

/** The part of the system that starts one job, and starts it again. */
export interface ServiceManager {
  name: "systemd" | "launchd";
  /** Where the definition is kept. */
  file: string;
  /** A command that shows the service's log. */
  logsCommand: string;
  /** Throws if the manager cannot be reached. */
  readState(): ServiceState;
  /** Resolves once the job has ended. */
  stop(): Promise<void>;
  /** Starts it now and at each login. One that is running is left so, if it can be. Gives what else it had to change. */
  start(definition: Definition): Promise<string[]>;
  /** Of a service that is stopped. */
  remove(): void;
}

/** A server must not spin while its database is away. A host ends of its own accord to be replaced, and should be back soon. */
export const RESTART_DELAY_S: Record<Job, number> = { server: 5, host: 1 };

/** Gives its stdout. If it fails, the error has its own words. */
export function runTool(program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: "utf8" });
  if (status === 0) return stdout;
  const isMissing = (error as NodeJS.ErrnoException | undefined)?.code === "ENOENT";
  if (isMissing) throw new Error(`There is no ${program} on the PATH.`);
  const cause = error?.message ?? (stderr.trim() || `It exited with ${status}.`);
  throw new Error(`"${[program, ...args].join(" ")}" failed: ${cause}`);
}

/** For a tool whose failure is an answer. */
export function tryTool(program: string, ...args: string[]): string | null {
  try {
    return runTool(program, ...args);
  } catch {
    return null;
  }
}
