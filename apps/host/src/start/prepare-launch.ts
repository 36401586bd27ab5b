import { resolve } from "node:path";
import {
  assertNoHost,
  findHost,
  HostCommand,
  HostLaunch,
  hostSettingsFrom,
  printable,
  readPairing,
  SettingsFile,
} from "@rejoin/link/node";
import { ensurePaired } from "./pair.ts";

const DAY_MS = 86_400_000;

/** Does what comes before a host runs, for whoever has started it. */
export async function prepareLaunch(argument: string): Promise<HostLaunch> {
  const given = HostCommand.or(HostLaunch).parse(JSON.parse(argument));
  if (!("command" in given)) return given;
  return given.command === "host" ? inTerminal(resolve(given.dataDir)) : asService(given.settingsPath);
}

async function inTerminal(dataDir: string): Promise<HostLaunch> {
  const settings = hostSettingsFrom(process.env);
  // First, since pairing spends the token.
  await assertNoHost(dataDir);
  const { url, name } = await ensurePaired(dataDir, process.env);
  console.log(
    printable(
      `This machine is "${name}" to ${url}. That server can run programs here, as you, until you press Ctrl-C.`,
    ),
  );
  return { ...settings, dataDir, isPaired: true, endsWhenForgotten: false };
}

async function asService(settingsPath: string): Promise<HostLaunch> {
  const settings = new SettingsFile(settingsPath);
  const { options, variables, hostOnly = false } = settings.read();
  if (hostOnly && !readPairing(options.dataDir)) {
    settings.failure = "The server has removed this machine. Add it again in Settings → Machines.";
    // If it ended, it would be started again every second.
    return new Promise(() => setInterval(() => {}, DAY_MS));
  }
  Object.assign(process.env, variables);
  // A server that ran in a terminal may have left a host behind, which finishes its work first.
  await (await findHost(options.dataDir))?.ended;
  return { ...hostSettingsFrom(variables), dataDir: options.dataDir, isPaired: hostOnly, endsWhenForgotten: false };
}
