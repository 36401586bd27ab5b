import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Api } from "@rejoin/client";
import { Listener } from "../http/listener.ts";
import { findServer, isServerRunning, readAddress } from "../server-address.ts";
import { Launchd } from "./launchd.ts";
import type { ServiceManager } from "./manager.ts";
import { type ServiceSettings, SettingsFile } from "./settings.ts";
import { Systemd } from "./systemd.ts";

/** A first start creates the database, and one after an upgrade migrates it. */
const START_PATIENCE_MS = 120_000;
const POLL_MS = 250;
/** What a quit needs beside its drain, with room to spare. */
const QUIT_S = 15;

export interface ServiceStatus {
  manager: ServiceManager["name"];
  file: string;
  settingsFile: string;
  logsCommand: string;
  dataDir: string;
  pid: number | null;
  /** Null unless the server answers. */
  url: string | null;
  problems: string[];
  warnings: string[];
}

/** This user's one background server. */
export class Service {
  readonly settings = new SettingsFile();
  readonly #manager = managerOfPlatform();

  get isInstalled(): boolean {
    return this.settings.exists || existsSync(this.#manager.file);
  }

  /** Replaces one that is installed. Resolves once the server answers, with what else had to be changed. */
  async install(settings: ServiceSettings): Promise<string[]> {
    const { program, options, variables } = settings;
    await this.#assertRoom(options);
    await this.#manager.stop();
    this.settings.write(settings);
    // Node reads this one only as it starts.
    const { NODE_EXTRA_CA_CERTS } = variables;
    const changes = this.#manager.start({
      command: [...program, "service", "run", this.settings.path],
      variables: { REJOIN_SERVICE: this.#manager.name, ...(NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS }) },
      stopTimeoutS: options.drain + QUIT_S,
    });

    for (
      const deadline = Date.now() + START_PATIENCE_MS;
      !(await findServiceUrl(options.dataDir));
      await sleep(POLL_MS)
    ) {
      const failure = this.settings.failure ?? (Date.now() > deadline && "It has not answered in two minutes.");
      if (!failure) continue;
      const next = `It is installed, and will keep trying. For its log, run: ${this.#manager.logsCommand}`;
      throw new Error(`The service did not start. ${failure}\n${next}`);
    }
    return changes;
  }

  async uninstall(): Promise<void> {
    await this.#manager.stop();
    this.#manager.remove();
    this.settings.remove();
  }

  async readStatus(): Promise<ServiceStatus> {
    const { name, file, logsCommand } = this.#manager;
    const { program, options } = this.settings.read();
    const { dataDir } = options;
    const { pid, detail, warnings } = this.#manager.readState();
    const url = pid ? await findServiceUrl(dataDir) : null;

    const problems = [...program, file]
      .filter((path) => !existsSync(path))
      .map((path) => `${path} is gone. Run "rejoin service restart".`);
    const { failure } = this.settings;
    if (!url && failure) problems.push(`Its last start failed. ${failure}`);
    else if (!pid) problems.push(`${name} says that it is ${detail}. Run "rejoin service restart".`);
    else if (!url) problems.push(`Process ${pid} does not answer. It may still be starting.`);
    return {
      manager: name,
      file,
      settingsFile: this.settings.path,
      logsCommand,
      dataDir,
      pid,
      url,
      problems,
      warnings,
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
    if (!this.#manager.readState().pid) return null;
    const dataDir = this.settings.tryRead()?.options.dataDir ?? likelyDataDir;
    return (await isServerRunning(dataDir)) ? findServiceUrl(dataDir) : (readAddress(dataDir)?.url ?? null);
  }
}

function managerOfPlatform(): ServiceManager {
  if (process.platform === "linux") return new Systemd();
  if (process.platform === "darwin") return new Launchd();
  throw new Error(`A service needs Linux or macOS. On ${process.platform}, have a supervisor run "rejoin serve".`);
}

/** Null if no server answers on the folder, or one that was started in a terminal does. */
async function findServiceUrl(dataDir: string): Promise<string | null> {
  try {
    const address = findServer(dataDir, {});
    return (await new Api(address).call("getImportStatus", {})).isService ? address.url : null;
  } catch {
    return null;
  }
}
