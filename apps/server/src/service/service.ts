import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Api } from "@rejoin/client";
import { findHost, readAddress, readPairing, type ServiceSettings, SettingsFile } from "@rejoin/link/node";
import { routes } from "@rejoin/protocol";
import * as z from "zod";
import { Listener } from "../http/listener.ts";
import { usualServiceSettings } from "../paths.ts";
import { findServer, isServerRunning } from "../server-address.ts";
import { Launchd } from "./launchd.ts";
import type { Definition, Job, ServiceManager } from "./manager.ts";
import { Systemd } from "./systemd.ts";

/** A first start creates the database, and one after an upgrade migrates it. */
const START_PATIENCE_MS = 120_000;
const POLL_MS = 250;
/** What a quit needs beside its drain, with room to spare. */
const QUIT_S = 15;

/** At an upgrade it is the last release that answers, so nothing else in its reply is required. */
const IS_SERVICE_ROUTE = { ...routes.getImportStatus, reply: z.object({ isService: z.boolean() }) };

export interface ServiceStatus {
  manager: ServiceManager["name"];
  file: string;
  settingsFile: string;
  logsCommand: string;
  dataDir: string;
  hostOnly: boolean;
  /** The server's. */
  pid: number | null;
  hostPid: number | null;
  /** Null unless the server answers. For a host alone, the server that it is paired with. */
  url: string | null;
  problems: string[];
  warnings: string[];
}

/** This user's one background server and its host, or a host alone. */
export class Service {
  readonly settings = new SettingsFile(usualServiceSettings());
  readonly #server = managerOf("server");
  readonly #host = managerOf("host");

  get isInstalled(): boolean {
    return this.settings.exists || existsSync(this.#server.file) || existsSync(this.#host.file);
  }

  /** Replaces one that is installed. Resolves once it is running, with what else had to be changed. */
  async install(settings: ServiceSettings): Promise<string[]> {
    const { options, hostOnly } = settings;
    const earlier = this.settings.tryRead();
    if (!hostOnly) await this.#assertRoom(options);
    // A server's own host goes on through this, and is replaced when nothing runs in it.
    if (hostOnly || earlier?.hostOnly || earlier?.options.dataDir !== options.dataDir) await this.#host.stop();
    await this.#server.stop();
    this.settings.write({ ...settings, hasHostJob: true });
    const changes = await this.#host.start(this.#define(settings, "run-host"));
    if (hostOnly) this.#server.remove();
    else changes.push(...(await this.#server.start(this.#define(settings, "run"))));

    const isUp = async (): Promise<unknown> =>
      hostOnly ? findHostPid(options.dataDir) : findServiceUrl(options.dataDir);
    for (const deadline = Date.now() + START_PATIENCE_MS; !(await isUp()); await sleep(POLL_MS)) {
      const failure = this.settings.failure ?? (Date.now() > deadline && "It has not answered in two minutes.");
      if (!failure) continue;
      const next = `It is installed, and will keep trying. For its log, run: ${(hostOnly ? this.#host : this.#server).logsCommand}`;
      throw new Error(`The service did not start. ${failure}\n${next}`);
    }
    return changes;
  }

  async uninstall(): Promise<void> {
    // The host first, so that the server can store what that was running.
    for (const manager of [this.#host, this.#server]) {
      await manager.stop();
      manager.remove();
    }
    this.settings.remove();
  }

  async readStatus(): Promise<ServiceStatus> {
    const {
      program,
      options: { dataDir },
      hostOnly = false,
      hasHostJob,
    } = this.settings.read();
    const main = hostOnly ? this.#host : this.#server;
    const { name, file, logsCommand } = main;
    const { pid, detail, warnings } = main.readState();
    const host = this.#host.readState();
    const url = hostOnly ? (readPairing(dataDir)?.url ?? null) : pid ? await findServiceUrl(dataDir) : null;

    const problems = [...program, file]
      .filter((path) => !existsSync(path))
      .map((path) => `${path} is gone. Run "rejoin service restart".`);
    const { failure } = this.settings;
    if (!url && failure) problems.push(`Its last start failed. ${failure}`);
    else if (!pid) problems.push(`${name} says that it is ${detail}. Run "rejoin service restart".`);
    else if (!url) problems.push(`Process ${pid} does not answer. It may still be starting.`);
    else if (!hasHostJob) warnings.push('Its agents end whenever its server does. Run "rejoin service restart".');
    else if (!host.pid) problems.push(`${name} says that its host is ${host.detail}. See: ${this.#host.logsCommand}`);
    return {
      ...{ manager: name, file, settingsFile: this.settings.path, logsCommand, dataDir, hostOnly },
      ...{ pid: hostOnly ? null : pid, hostPid: host.pid, url, problems, warnings },
    };
  }

  #define({ program, options, variables }: ServiceSettings, verb: "run" | "run-host"): Definition {
    // Node reads this one only as it starts.
    const { NODE_EXTRA_CA_CERTS } = variables;
    return {
      command: [...program, "service", verb, this.settings.path],
      variables: { REJOIN_SERVICE: this.#server.name, ...(NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS }) },
      stopTimeoutS: (verb === "run" ? options.drain : 0) + QUIT_S,
    };
  }

  /** Before anything is changed, so that a refusal leaves the present service running. */
  async #assertRoom({ dataDir, host, port }: ServiceSettings["options"]): Promise<void> {
    const ownUrl = await this.#findOwnUrl(dataDir);
    const holder = (await isServerRunning(dataDir)) && readAddress(dataDir)?.url;
    if (holder && holder !== ownUrl) {
      throw new Error(
        `Another Rejoin, at ${holder}, is using ${dataDir}. Stop it, and the service can take its place.`,
      );
    }
    if (ownUrl && Number(new URL(ownUrl).port || 80) === port) return;
    const listener = new Listener(() => {});
    await listener.open(host, port);
    await listener.close();
  }

  /** Even if it no longer answers, or its settings are damaged, since installing it again is the cure for both. */
  async #findOwnUrl(likelyDataDir: string): Promise<string | null> {
    if (!this.#server.readState().pid) return null;
    const dataDir = this.settings.tryRead()?.options.dataDir ?? likelyDataDir;
    return (await isServerRunning(dataDir)) ? findServiceUrl(dataDir) : (readAddress(dataDir)?.url ?? null);
  }
}

function managerOf(job: Job): ServiceManager {
  if (process.platform === "linux") return new Systemd(job);
  if (process.platform === "darwin") return new Launchd(job);
  throw new Error(`A service needs Linux or macOS. On ${process.platform}, have a supervisor run "rejoin serve".`);
}

async function findHostPid(dataDir: string): Promise<number | undefined> {
  const host = await findHost(dataDir);
  host?.letGo();
  return host?.pid;
}

/** Null if no server answers on the folder, or one that was started in a terminal does. */
async function findServiceUrl(dataDir: string): Promise<string | null> {
  try {
    const address = findServer(dataDir, {});
    return (await new Api(address).callRoute(IS_SERVICE_ROUTE, {})).isService ? address.url : null;
  } catch {
    return null;
  }
}
