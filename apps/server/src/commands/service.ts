import { homedir } from "node:os";
import { resolve } from "node:path";
import { Api } from "@rejoin/client";
import { ensurePaired } from "@rejoin/host/pair";
import { hostSettingsFrom, readPairing, type ServiceSettings } from "@rejoin/link/node";
import { quote } from "shell-quote";
import { readEnvironment } from "../environment.ts";
import { usualDataDir } from "../paths.ts";
import { findServer } from "../server-address.ts";
import { Service, type ServiceStatus } from "../service/service.ts";
import { carriedVariables, lastingProgram } from "../service/surroundings.ts";
import { resolveWorkspace } from "../workspace.ts";
import { hasDatabase } from "./job-server.ts";
import { type Output, report } from "./remote.ts";
import type { ServerFlags } from "./serve.ts";

const NOT_INSTALLED = 'No service is installed. Run "rejoin service install".';

export async function install(flags: ServerFlags & Output & { env?: string[]; hostOnly?: boolean }): Promise<void> {
  const service = new Service();
  const { port, host, publicUrl, allowOrigin, drain } = flags;
  const hostOnly = flags.hostOnly || (readPairing(flags.dataDir) !== undefined && !hasDatabase(flags));
  const { REJOIN_URL: _url, REJOIN_TOKEN: _token, ...withoutPairing } = process.env;
  const variables = carriedVariables(hostOnly ? withoutPairing : process.env, flags.env ?? []);
  // A bad setting is refused here, and not in a log.
  readEnvironment(variables);
  hostSettingsFrom(variables);
  const folders = { dataDir: resolve(flags.dataDir), workspace: resolveWorkspace(flags.workspace ?? homedir()) };
  const options = { port, host, publicUrl: publicUrl?.origin, allowOrigin, drain, ...folders };
  const settings = { program: lastingProgram(), options, variables, hostOnly };
  if (hostOnly) await ensurePaired(options.dataDir, process.env);

  const dropped = describeDropped(service.settings.tryRead(), settings);
  const notes = [...dropped, ...(await service.install(settings))];
  if (hostOnly) return reportStatus(flags, service, notes);
  const api = new Api(findServer(options.dataDir, {}));
  if (!(await api.call("getImportStatus", {})).roots.some((root) => root.followed)) {
    notes.push("No transcript is backed up until you sign in and choose its folder.");
  }
  const status = await service.readStatus();
  const { url: signInUrl } = await api.call("createSignInLink", {});
  report(flags, { ...status, notes, signInUrl }, [...describe(status), ...notes, `\nSign in: ${signInUrl}`].join("\n"));
}

/** It also moves the service to the Rejoin and the Node that run this command, as after an upgrade of either. */
export async function restart(output: Output): Promise<void> {
  const service = new Service();
  if (!service.isInstalled) throw new Error(NOT_INSTALLED);
  const notes = await service.install({ ...service.settings.read(), program: lastingProgram() });
  await reportStatus(output, service, notes);
}

async function reportStatus(output: Output, service: Service, notes: string[]): Promise<void> {
  const status = await service.readStatus();
  report(output, { ...status, notes }, [...describe(status), ...notes].join("\n"));
}

export async function status(output: Output): Promise<void> {
  const service = new Service();
  const found = service.isInstalled ? await service.readStatus() : null;
  const ok = found?.problems.length === 0;
  report(output, { installed: found !== null, ok, ...found }, found ? describe(found).join("\n") : NOT_INSTALLED);
  if (!ok) process.exitCode = 1;
}

export async function uninstall(output: Output): Promise<void> {
  const service = new Service();
  const removed = service.isInstalled;
  if (removed) await service.uninstall();
  const words =
    "The service is stopped and removed. Your data is kept, and nothing more is backed up until Rejoin runs.";
  report(output, { removed }, removed ? words : "No service is installed.");
}

function describe(status: ServiceStatus): string[] {
  const { manager, url, pid, hostPid, hostOnly, dataDir, settingsFile, logsCommand, problems, warnings } = status;
  const login = ["rejoin", "login", ...(dataDir === usualDataDir() ? [] : ["--data-dir", dataDir])];
  const ofServer = url
    ? `Rejoin is running at ${url}, under ${manager}, as process ${pid}.`
    : "The service is not serving.";
  const ofHost = hostPid
    ? `This machine's host for ${url} is running under ${manager}, as process ${hostPid}. That server can run programs here.`
    : "The host is not running.";
  return [
    hostOnly ? ofHost : ofServer,
    `  Data folder:    ${dataDir}`,
    `  Settings:       ${settingsFile}`,
    `  Log:            ${logsCommand}`,
    ...(hostOnly ? [] : [`  A sign-in link: ${quote(login)}`]),
    ...problems.map((problem) => `Problem: ${problem}`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
}

/** An install replaces every setting, and one from another shell could otherwise change databases unnoticed. */
function describeDropped(earlier: ServiceSettings | null, next: ServiceSettings): string[] {
  const namesIn = ({ options, variables }: ServiceSettings): string[] => [
    ...(options.publicUrl ? ["--public-url"] : []),
    ...(options.allowOrigin ? ["--allow-origin"] : []),
    `--data-dir ${options.dataDir}`,
    ...Object.keys(variables),
  ];
  const dropped = earlier ? namesIn(earlier).filter((name) => !namesIn(next).includes(name)) : [];
  return dropped.length > 0 ? [`It no longer has: ${dropped.join(", ")}.`] : [];
}
