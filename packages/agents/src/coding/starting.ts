// Bringing an agent's process up, for a turn or only to ask what it offers.
import type { Cancel, Clock } from "@rejoin/protocol";
import type { Environment } from "@rejoin/transcripts";
import { AgentProcess } from "./agent-process.ts";
import { presetOf } from "./presets.ts";
import type { Program } from "./programs.ts";

/** The slowest preset takes some ten seconds, and a first start by `npx` much longer. */
export const START_MS = 120_000;

export interface Machine {
  environment: Environment;
  clock: Clock;
}

/** Gives a function that starts the process at once, so that the pool can call it in the moment that it has room. */
export async function starterOf(
  program: Program,
  folder: string,
  { environment, clock }: Machine,
): Promise<() => AgentProcess> {
  const env = { ...(await presetOf(program.id)?.variables?.(environment, folder)), ...environment.env };
  return () => new AgentProcess(program, folder, { ...environment, env }, clock);
}

export async function unlessTooSlow(
  ready: Promise<void>,
  agent: AgentProcess,
  program: Program,
  clock: Clock,
): Promise<void> {
  let cancelTimeout: Cancel | undefined;
  const timeout = new Promise<never>((_, reject) => {
    const advice = `It may be waiting for you to sign in: on its machine, ${program.signIn}.`;
    const complaint = `${program.label} did not start within ${START_MS / 1000} seconds. ${advice}`;
    cancelTimeout = clock.after(START_MS, () => reject(new Error(`${complaint} ${agent.tree.lastWords}`.trim())));
  });
  await Promise.race([ready, timeout]).finally(cancelTimeout);
}
