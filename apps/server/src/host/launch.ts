import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { type HostLaunch, markOfProgram, markOfVariables, withoutOwnVariables } from "@rejoin/link/node";
import { HOST_PROGRAM } from "../paths.ts";

export type Limits = Pick<HostLaunch, "maxAgents" | "maxPanes">;

/** Eight coding agents take a few GB. */
const DEFAULT_LIMITS: Limits = { maxAgents: 8, maxPanes: 32 };

let lastBuild = { modifiedAt: 0, mark: "" };

/** As it is on disk now, which an upgrade can change under a running server. */
export function currentHostBuild(): string {
  const modifiedAt = statSync(HOST_PROGRAM, { throwIfNoEntry: false })?.mtimeMs ?? lastBuild.modifiedAt;
  if (modifiedAt !== lastBuild.modifiedAt) lastBuild = { modifiedAt, mark: markOfProgram(HOST_PROGRAM) };
  return lastBuild.mark;
}

/** All that a host takes from the variables of whoever starts it. */
export function settingsFrom(env: NodeJS.ProcessEnv): Limits & Pick<HostLaunch, "variables"> {
  const read = (name: string, usual: number): number => {
    const text = env[name]?.trim();
    if (text && !/^[1-9]\d{0,3}$/.test(text)) throw new Error(`${name} must be a whole number from 1 to 9999.`);
    return text ? Number(text) : usual;
  };
  const limits = {
    maxAgents: read("REJOIN_MAX_AGENTS", DEFAULT_LIMITS.maxAgents),
    maxPanes: read("REJOIN_MAX_PANES", DEFAULT_LIMITS.maxPanes),
  };
  return { ...limits, variables: markOfVariables({ ...withoutOwnVariables(env), limits: JSON.stringify(limits) }) };
}

/** Makes this process a host. It ends the process when the host quits. */
export async function becomeHost(launch: HostLaunch): Promise<void> {
  process.argv.push(JSON.stringify(launch));
  await import(pathToFileURL(HOST_PROGRAM).href);
}
