// Reads another program's SQLite database, and never writes to it.
import { once } from "node:events";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import type { JsonObject } from "@rejoin/protocol";
import pLimit from "p-limit";

/** How long a database is left open for the next read. */
const IDLE_MS = 3000;
const LOCK_WAIT_MS = 2000;

export type Query = [sql: string, ...parameters: string[]];

// In a thread, since the library blocks, and since only the end of its thread makes it let go of a file.
const READER = `
  const { parentPort, workerData } = require("node:worker_threads");
  const statements = new Map();
  let database;
  parentPort.on("message", (queries) => {
    try {
      database ??= new (require(workerData.library))(workerData.url);
      database.exec("pragma busy_timeout = ${LOCK_WAIT_MS}; begin");
      const results = queries.map(([sql, ...parameters]) => {
        if (!statements.has(sql)) statements.set(sql, database.prepare(sql));
        return statements.get(sql).all(parameters);
      });
      database.exec("commit");
      parentPort.postMessage(results);
    } catch ({ message }) {
      // The library's own errors lose their message on the way out of a thread.
      throw new Error(message);
    }
  });`;

const oneAtATime = pLimit(1);
let current: { name: string; worker: Worker; idle?: NodeJS.Timeout } | null = null;

/** Gives the rows of each query, all as of one moment. `ino` tells the file from any that was at its path before. */
export function readSqlite(path: string, ino: number, ...queries: Query[]): Promise<JsonObject[][]> {
  return oneAtATime(async () => {
    const name = `${ino} ${path}`;
    if (current?.name !== name) await close();
    current ??= { name, worker: startReader(path) };
    const { worker, idle } = current;
    clearTimeout(idle);
    try {
      worker.ref();
      worker.postMessage(queries);
      const [results] = await once(worker, "message");
      worker.unref();
      current.idle = setTimeout(() => oneAtATime(close), IDLE_MS).unref();
      return results;
    } catch (cause) {
      await close();
      throw new Error(`The database could not be read: ${(cause as Error).message}`, { cause });
    }
  });
}

function startReader(path: string): Worker {
  const workerData = { library: findLibrary(), url: `${pathToFileURL(path)}?mode=ro` };
  return new Worker(READER, { eval: true, execArgv: [], workerData });
}

function findLibrary(): string {
  try {
    return createRequire(import.meta.url).resolve("libsql");
  } catch (cause) {
    throw new Error("Reading it needs the optional module libsql, which is not installed on this machine.", { cause });
  }
}

async function close(): Promise<void> {
  const { worker, idle } = current ?? {};
  current = null;
  clearTimeout(idle);
  await worker?.terminate();
}
