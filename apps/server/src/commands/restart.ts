import { setTimeout as sleep } from "node:timers/promises";
import { findLivingServer } from "@rejoin/link/node";
import { connect, type RemoteOptions, report } from "./remote.ts";

/** A start after an upgrade can archive and migrate the database. */
const START_PATIENCE_MS = 120_000;
const POLL_MS = 100;

export async function restart(options: RemoteOptions): Promise<void> {
  // A server that is alive and cannot be reached is closing already, as for another's restart.
  const isAlive = !process.env.REJOIN_URL && findLivingServer(options.dataDir) !== undefined;
  const { runId: old } = await connect(options)
    .call("restartServer", {})
    .catch((error) => (isAlive && error.retryable ? { runId: "" } : Promise.reject(error)));
  // Its token is new after each start, so it is found afresh.
  const ask = async (): Promise<string> => (await connect(options).call("getServer", {})).runId;
  for (const deadline = Date.now() + START_PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const runId = await ask().catch(() => old);
    if (runId !== old)
      return report(options, { runId }, "The server has restarted. Its agents and terminals have gone on.");
  }
  throw new Error("The server has not come back in two minutes. Its terminal or its log says why.");
}
