import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Api } from "@rejoin/client";
import { createErrorLog, printable, readPairing } from "@rejoin/link/node";
import { systemClock } from "@rejoin/protocol";
import type { BackupApi } from "@rejoin/transcripts";
import { readDatabaseUrl } from "../environment.ts";
import { findServer, isServerRunning } from "../server-address.ts";
import type { RemoteOptions } from "./remote.ts";

/** These are answered once conversations have caught up, which can mean reading a large transcript again. */
const SLOW_ROUTES = ["saveFile", "markGone"];
const SLOW_DEADLINE_MS = 280_000;

export async function hasServer({ dataDir }: RemoteOptions): Promise<boolean> {
  return Boolean(process.env.REJOIN_URL) || isServerRunning(dataDir);
}

export function hasDatabase({ dataDir }: RemoteOptions): boolean {
  // One that has left archives behind is not made afresh, but reported as gone.
  return (
    readDatabaseUrl(process.env) !== null || ["database", "archives"].some((name) => existsSync(join(dataDir, name)))
  );
}

/** For a job that would report a mistyped folder as sound, once `withServer` had made a database in it. */
export async function assertHasData(options: RemoteOptions): Promise<void> {
  if (hasDatabase(options) || (await hasServer(options))) return;
  throw new Error(`There is no database in ${options.dataDir}. Check --data-dir, or start with "rejoin serve".`);
}

/** Runs `job` with a server to talk to. If none is running, one is started for as long as the job takes. Nobody starts its host. */
export async function withServer<Result>(
  options: RemoteOptions,
  job: (isOwn: boolean) => Promise<Result>,
): Promise<Result> {
  if (await hasServer(options)) return job(false);
  // It says what to set.
  if (readPairing(options.dataDir) && !hasDatabase(options)) findServer(options.dataDir, {});
  // Otherwise a mistyped folder would just seem to have nothing in it.
  if (!hasDatabase(options)) console.error(printable(`There is no database in ${options.dataDir} yet. Creating one.`));

  const { startServer } = await import("../server.ts");
  const server = await startServer({
    databaseUrl: readDatabaseUrl(process.env),
    ownerToken: null,
    model: null,
    pushOrigins: [],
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
export function backupApiOf({ dataDir }: RemoteOptions): BackupApi {
  return {
    call: async (name, input) =>
      new Api(findServer(dataDir, process.env)).call(name, input, {
        signal: SLOW_ROUTES.includes(name) ? AbortSignal.timeout(SLOW_DEADLINE_MS) : undefined,
      }),
  };
}
