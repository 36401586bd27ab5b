import { homedir, hostname } from "node:os";
import type { Environment } from "@rejoin/transcripts";

/** The machine that this process is on, as an import or a restore needs to know it. */
export function thisMachine(): { host: string; environment: Environment } {
  return { host: hostname(), environment: { env: process.env, home: homedir() } };
}
