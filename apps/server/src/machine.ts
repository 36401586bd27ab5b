import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { join } from "node:path";
import { Api } from "@rejoin/client";
import { localIdentityOf, readPairing } from "@rejoin/link/node";
import type { Environment } from "@rejoin/transcripts";
import { findServer } from "./server-address.ts";

export const thisEnvironment = (): Environment => ({ env: process.env, home: homedir() });

/** The first name that this machine had, since a laptop's changes with its network. */
export function machineNameOf(dataDir: string): string {
  const file = join(dataDir, "machine-name");
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  if (!existsSync(file)) writeFileSync(file, hostname());
  return readFileSync(file, "utf8").trim() || hostname();
}

/** For a command that reads or writes agents' files itself. They are known by the name that the server has for this machine. */
export async function thisMachine(dataDir: string): Promise<{ host: string; environment: Environment }> {
  return { host: readPairing(dataDir)?.name ?? (await claimName(dataDir)), environment: thisEnvironment() };
}

async function claimName(dataDir: string): Promise<string> {
  const wanted = { name: machineNameOf(dataDir), id: localIdentityOf(dataDir).id };
  return (await new Api(findServer(dataDir, process.env)).call("claimMachineName", wanted)).name;
}
