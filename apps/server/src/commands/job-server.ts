import { resolve } from "node:path";
import { Api } from "@rejoin/client";
import { systemClock } from "@rejoin/protocol";
import type { Vault } from "@rejoin/transcripts";
import { findServer, isServerRunning } from "../server-address.ts";
import type { RemoteOptions } from "./remote.ts";

/** These are answered once conversations have caught up, which can mean reading a large transcript again. */
const SLOW_ROUTES = ["saveFile", "markGone"];
const SLOW_DEADLINE_MS = 280_000;

/** Runs `job` with a server to talk to. If none is running, one is started for as long as the job takes. */
export async function withServer<Result>(
  options: RemoteOptions,
  job: (isOwn: boolean) => Promise<Result>,
): Promise<Result> {
  if (process.env.REJOIN_URL || (await isServerRunning(options.dataDir))) return job(false);

  const [{ startServer }, { readEnvironment }, { createErrorLog }] = await Promise.all([
    import("../server.ts"),
    import("../environment.ts"),
    import("../log.ts"),
  ]);
  const server = await startServer({
    ...readEnvironment({ REJOIN_DATABASE_URL: process.env.REJOIN_DATABASE_URL }),
    forJob: true,
    workspace: process.cwd(),
    host: "127.0.0.1",
    port: 0,
    dataDir: resolve(options.dataDir),
    clock: systemClock,
    onError: createErrorLog(),
  });
  try {
    return await job(true);
  } finally {
    await server.close();
  }
}

/** The server is found afresh for each call, since one that restarts has a new token. */
export function vaultOf({ dataDir }: RemoteOptions): Vault {
  return {
    call: async (name, input) =>
      new Api(findServer(dataDir, process.env)).call(name, input, {
        signal: SLOW_ROUTES.includes(name) ? AbortSignal.timeout(SLOW_DEADLINE_MS) : undefined,
      }),
  };
}
