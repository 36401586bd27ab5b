import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { join } from "node:path";
import type { Environment } from "@rejoin/transcripts";

export const thisEnvironment = (): Environment => ({ env: process.env, home: homedir() });

/** Without Rejoin's settings, some of which are secrets, and without what `npm start` says of Rejoin's own package. */
export function childEnvironment(): Environment {
  const isOurs = (name: string): boolean =>
    name.startsWith("REJOIN_") || (Boolean(process.env.npm_lifecycle_event) && /^(npm_|INIT_CWD$)/.test(name));
  return { env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOurs(name))), home: homedir() };
}

/** The machine that this process is on. It keeps the first name that it had, since a laptop's changes with its network. */
export function thisMachine(dataDir: string): { host: string; environment: Environment } {
  const file = join(dataDir, "machine-name");
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  if (!existsSync(file)) writeFileSync(file, hostname());
  return { host: readFileSync(file, "utf8").trim() || hostname(), environment: thisEnvironment() };
}
