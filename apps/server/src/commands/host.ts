import { resolve } from "node:path";
import { findHost, readPairing } from "@rejoin/link/node";
import { becomeHost, settingsFrom } from "../host/launch.ts";
import { ensurePaired } from "../host/pair.ts";
import { SettingsFile } from "../service/settings.ts";
import { printable } from "./terminal.ts";

const DAY_MS = 86_400_000;

export async function host(flags: { dataDir: string }): Promise<void> {
  const dataDir = resolve(flags.dataDir);
  const settings = settingsFrom(process.env);
  // Before the code is spent.
  const other = await findHost(dataDir);
  if (other) throw new Error(`A host is running on ${dataDir} already, as process ${other.pid}. See --data-dir.`);
  const { url, name } = await ensurePaired(dataDir, process.env);
  console.log(
    printable(
      `This machine is "${name}" to ${url}. That server can run programs here, as you, until you press Ctrl-C.`,
    ),
  );
  await becomeHost({ ...settings, dataDir, isPaired: true, endsWhenForgotten: false });
}

/** What a service manager runs. */
export async function hostAsService(settingsPath: string): Promise<void> {
  const settings = new SettingsFile(settingsPath);
  const { options, variables, hostOnly = false } = settings.read();
  if (hostOnly && !readPairing(options.dataDir)) {
    settings.failure = "The server has removed this machine. Add it again in Settings → Machines.";
    // If it ended, it would be started again every second.
    return void setInterval(() => {}, DAY_MS);
  }
  Object.assign(process.env, variables);
  // One that a terminal's server left behind finishes its work first.
  await (await findHost(options.dataDir))?.ended;
  await becomeHost({
    ...settingsFrom(variables),
    dataDir: options.dataDir,
    isPaired: hostOnly,
    endsWhenForgotten: false,
  });
}
