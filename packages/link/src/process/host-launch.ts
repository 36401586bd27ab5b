import { createHash, type Hash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import * as z from "zod";

const Limit = z.int().positive();

/** How a host is to run. A server gives it to the host's program as JSON, in an argument that any user can read. */
export const HostLaunch = z.object({
  dataDir: z.string(),
  isPaired: z.boolean(),
  /** The mark of the variables that it is given. */
  variables: z.string(),
  maxAgents: Limit,
  maxPanes: Limit,
  /** Nothing would start it again, so once its server has gone for good it must end by itself. */
  endsWhenForgotten: z.boolean(),
});
export type HostLaunch = z.infer<typeof HostLaunch>;

/** What the `rejoin` command gives in its place, for the host's program to work out the launch. */
export const HostCommand = z.discriminatedUnion("command", [
  z.object({ command: z.literal("host"), dataDir: z.string() }),
  z.object({ command: z.literal("run-host"), settingsPath: z.string() }),
]);
export type HostCommand = z.infer<typeof HostCommand>;

/** They differ from one terminal to the next, and say nothing of what an agent is to do. */
const OF_THE_TERMINAL =
  /^(_|(OLD)?PWD|SHLVL|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|TMUX.*|.*TERM.*|(?!PI_).*_SESSION_.*)$/;

export function markOfVariables(env: NodeJS.ProcessEnv): string {
  const variables = Object.entries(env).filter(([name]) => !OF_THE_TERMINAL.test(name));
  return markOf(createHash("sha256").update(JSON.stringify(variables.sort())));
}

/** Read in pieces, since the allocator would keep the room that the whole file took. */
export function markOfProgram(file: string): string {
  const hash = createHash("sha256");
  const piece = Buffer.alloc(64 * 1024);
  const descriptor = openSync(file, "r");
  try {
    for (let size = readSync(descriptor, piece); size > 0; size = readSync(descriptor, piece))
      hash.update(piece.subarray(0, size));
  } finally {
    closeSync(descriptor);
  }
  return markOf(hash);
}

function markOf(hash: Hash): string {
  return hash.digest("base64url").slice(0, 16);
}
