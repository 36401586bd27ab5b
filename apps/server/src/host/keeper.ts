import { spawn } from "node:child_process";
import { closeSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Hosts } from "@rejoin/hosts";
import { findHost, type HostLaunch, type RunningHost, withoutOwnVariables } from "@rejoin/link/node";
import { type Cancel, pause, systemClock } from "@rejoin/protocol";
import { HOST_PROGRAM } from "../paths.ts";

/** One that dies younger than this is started again only after a while, in case it cannot start at all. */
const STEADY_MS = 5000;
/** Longer than a host gives itself. */
const QUIT_PATIENCE_MS = 12_000;
const MAX_LOG_BYTES = 1024 * 1024;

type Kept = Pick<RunningHost, "pid" | "ended" | "letGo">;

/**
 * Has the local host replaced, once nothing runs in it, if a new one would differ. Whoever keeps it starts the next.
 * Resolves when the host has caught up, or has had its time to.
 */
export async function expectLocalHost(
  hosts: Hosts,
  variables: string,
  onError: (error: unknown) => void,
): Promise<void> {
  const { registry, links, switchboard } = hosts;
  registry.localVariables = variables;
  // Once, so that a keeper which keeps starting the same one cannot make it go round for ever.
  const stop: Cancel = links.linked.add(({ id }) => {
    const host = registry.find(id);
    if (!host || !registry.isOwn(host) || !registry.describe(host).outdated) return;
    stop();
    switchboard.tryCall(host, "retire", { when: "idle" }).catch(onError);
  });
  await switchboard.tryCall(await registry.get(), "catchUp", {}).catch(onError);
}

/** Keeps a host running on the server's data folder: the one that is there, or else a new one. */
export class HostKeeper {
  readonly #launch: HostLaunch;
  readonly #onError: (error: unknown) => void;
  readonly #stopping = new AbortController();
  #kept: Promise<Kept | undefined> = Promise.resolve(undefined);

  constructor(launch: HostLaunch, onError: (error: unknown) => void) {
    this.#launch = launch;
    this.#onError = onError;
    void this.#keep();
  }

  /** The host goes on, for the next server to adopt. */
  async letGo(): Promise<void> {
    this.#stopping.abort();
    (await this.#kept)?.letGo();
  }

  /** Resolves once the host has ended, and with it all that it ran. */
  async quit(): Promise<void> {
    this.#stopping.abort();
    const host = await this.#kept;
    if (!host) return;
    signal(host.pid, "SIGTERM");
    const hasEnded = await Promise.race([host.ended.then(() => true), sleep(QUIT_PATIENCE_MS, false, { ref: false })]);
    if (!hasEnded) signal(host.pid, "SIGKILL");
  }

  async #keep(): Promise<void> {
    const stopping = this.#stopping.signal;
    for (let earlyDeaths = 0; !stopping.aborted; ) {
      const began = performance.now();
      this.#kept = findHost(this.#launch.dataDir)
        .then((found) => found ?? this.#start())
        .catch((error) => void this.#onError(error));
      await (await this.#kept)?.ended;
      this.#kept = Promise.resolve(undefined);
      earlyDeaths = performance.now() - began < STEADY_MS ? earlyDeaths + 1 : 0;
      if (earlyDeaths > 2) await pause(systemClock, STEADY_MS, stopping);
    }
  }

  /** In a session of its own, so that it outlives this process and no terminal's signal reaches it. */
  #start(): Kept | undefined {
    const logFile = join(this.#launch.dataDir, "host.log");
    const isLong = (statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES;
    const log = openSync(logFile, isLong ? "w" : "a", 0o600);
    const child = spawn(process.execPath, [HOST_PROGRAM, JSON.stringify(this.#launch)], {
      cwd: "/",
      env: withoutOwnVariables(process.env),
      detached: true,
      stdio: ["ignore", log, log],
    }).on("error", this.#onError);
    closeSync(log);
    const ended = new Promise<void>((resolve) => {
      child.on("exit", (code) => {
        if (code) this.#onError(new Error(`The local host ended with code ${code}. See ${logFile}.`));
        resolve();
      });
    });
    return child.pid ? { pid: child.pid, ended, letGo: () => child.unref() } : undefined;
  }
}

/** A data folder has one host, and a server's own must be a local one. */
export async function assertNoPairedHost(dataDir: string): Promise<void> {
  const host = await findHost(dataDir);
  host?.letGo();
  if (host?.isPaired)
    throw new Error(`Another server's host, process ${host.pid}, is using ${dataDir}. See --data-dir.`);
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has gone already.
  }
}
