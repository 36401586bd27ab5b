import type { Capture } from "@rejoin/link";
import { changedVariables, loginEnvironment } from "./environment.ts";
import { foregroundJob } from "./foreground.ts";
import type { Shell } from "./shell.ts";

/**
 * What each shell is running, and how that differs from running the same words in a new shell that is given `env`.
 * The shells are read before it returns, so they can be hung up while it finishes.
 */
export async function captureAll(shells: Map<string, Shell>, env: NodeJS.ProcessEnv): Promise<Record<string, Capture>> {
  const jobs = [...shells].flatMap(([id, shell]) => {
    const job = foregroundJob(shell.pid);
    return job ? { id, job, started: shell.env, shown: shell.screen.snapshot() } : [];
  });
  const fresh = jobs.length > 0 ? await Promise.all([loginEnvironment(env), loginEnvironment(env)]) : [];
  return Object.fromEntries(
    jobs.map(({ id, job: { env: had, ...job }, started, shown }) => {
      const variables = changedVariables(had, started, fresh).map((name) => ({
        name,
        value: wasTyped(name, had[name], shown) ? had[name] : undefined,
      }));
      return [id, { ...job, variables }];
    }),
  );
}

/** A value that nobody typed, as one from a file of secrets or from `KEY=$(cat file)`, is not stored. */
function wasTyped(name: string, value: string | undefined, shown: string): boolean {
  return ["", "'", '"'].some((quote) => shown.includes(`${name}=${quote}${value}${quote}`));
}
