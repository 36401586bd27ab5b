// Bringing an agent's process up, for a turn or only to ask what it offers.
import { mkdir } from "node:fs/promises";
import { nextOrAbort } from "@rejoin/link";
import type { Cancel, Clock, Offer } from "@rejoin/protocol";
import type { Environment } from "@rejoin/transcripts";
import { AgentProcess } from "./agent-process.ts";
import { presetOf } from "./presets.ts";
import type { Program } from "./programs.ts";

/** The slowest preset takes some ten seconds, and a first start by `npx` much longer. */
export const START_MS = 120_000;
/** Commands are announced just after a session has begun, if at all. It is real time. */
const COMMANDS_PATIENCE_MS = 1500;

interface Machine {
  environment: Environment;
  clock: Clock;
}

/** What it gives starts the process. */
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

/** The folder is an empty one, which needs nobody's trust. The session is never prompted, so it has nothing to keep. */
export async function askOffer(
  program: Program,
  folder: string,
  machine: Machine,
  signal: AbortSignal,
): Promise<Offer> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const agent = (await starterOf(program, folder, machine))();
  const end = (): Promise<void> => agent.end();
  signal.addEventListener("abort", end);
  try {
    const ready = agent
      .initialize()
      .then(() => agent.begin())
      .then(() => agent.settleMode({}));
    await unlessTooSlow(ready, agent, program, machine.clock);
    const patience = AbortSignal.timeout(COMMANDS_PATIENCE_MS);
    while (agent.offer.commands.length === 0 && !patience.aborted) await nextOrAbort(agent.offerChanged, patience);
    return agent.offer;
  } finally {
    signal.removeEventListener("abort", end);
    await end();
  }
}
