import { mkdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { type Clock, repeat } from "@rejoin/protocol";
import pLimit from "p-limit";
import { EMBEDDED_WORKER_FILE } from "../paths.ts";
import { copyCluster } from "./copy-cluster.ts";
import type { Driver } from "./driver.ts";
import type { WorkerReply, WorkerRequest } from "./embedded-worker.ts";
import { lockFolder } from "./folder-lock.ts";

/** PGlite has no checkpointer and no autovacuum, so its log and its dead rows grow until it is told. */
export const MAINTENANCE_INTERVAL_MS = 60_000;

/** By autovacuum's own rules. Vacuuming all would read, and log again, every page that an import has just written. */
const TABLES_TO_VACUUM = `
  select oid::regclass::text as name from pg_class
  where relkind in ('r', 't') and (
    pg_stat_get_dead_tuples(oid) > 50 + greatest(reltuples, pg_stat_get_live_tuples(oid)) / 5 or age(relfrozenxid) > 200000000
  )`;

class EmbeddedThread {
  readonly #worker: Worker;
  /** The requests in hand, which the thread answers in order. */
  readonly #waiting: { resolve(rows: unknown[]): void; reject(error: Error): void }[] = [];
  #ended: Error | null = null;

  constructor(folder: string) {
    this.#worker = new Worker(EMBEDDED_WORKER_FILE, { workerData: folder });
    this.#worker.on("message", (reply: WorkerReply) => {
      const waiting = this.#waiting.shift();
      if ("rows" in reply) waiting?.resolve(reply.rows);
      else waiting?.reject(Object.assign(new Error(reply.error.message), { code: reply.error.code }));
    });
    this.#worker.on("error", (error) => {
      this.#ended ??= error;
      for (const { reject } of this.#waiting.splice(0)) reject(error);
    });
    // Told as an error, so that a request in hand fails instead of waiting for ever.
    this.#worker.on("exit", () => this.#worker.emit("error", new Error("The database's thread has ended.")));
  }

  get ended(): boolean {
    return this.#ended !== null;
  }

  async ask(request: WorkerRequest): Promise<unknown[]> {
    if (this.#ended) throw this.#ended;
    this.#worker.postMessage(request);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  async close(): Promise<void> {
    if (!this.#ended) await this.ask("close");
    this.#ended = new Error("The database is closed.");
    await this.#worker.terminate();
  }
}

export function openEmbedded(dataFolder: string, clock: Clock, onError: (error: unknown) => void): Driver {
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  const unlock = lockFolder(dataFolder);
  // V8 optimises a function once it has run this much. At its default it spends seconds on code that is hardly used.
  setFlagsFromString("--wasm-tiering-budget=30000000");
  const startThread = (): EmbeddedThread => new EmbeddedThread(join(dataFolder, "database"));
  const oneAtATime = pLimit(1);
  const copyFolder = join(dataFolder, "copy-for-backup");
  // A crash may have left one.
  rmSync(copyFolder, { recursive: true, force: true });
  const oneCopyAtATime = pLimit(1);
  /** A checkpoint would spoil a copy that is being made. */
  const checkpointOrCopy = pLimit(1);
  let thread = startThread();
  let closed = false;
  let usedSinceMaintenance = false;

  const connect = (): EmbeddedThread => {
    if (thread.ended && !closed) thread = startThread();
    return thread;
  };

  const stopMaintenance = repeat(clock, MAINTENANCE_INTERVAL_MS, async () => {
    if (!usedSinceMaintenance) return;
    usedSinceMaintenance = false;
    // Each in a turn of its own, so that writes get in between them.
    const ask = (sql: string): Promise<unknown[]> => oneAtATime(() => connect().ask({ sql }));
    try {
      await ask("select pg_stat_force_next_flush()");
      for (const { name } of (await ask(TABLES_TO_VACUUM)) as { name: string }[]) await ask(`vacuum ${name}`);
      await checkpointOrCopy(() => ask("checkpoint"));
    } catch (error) {
      if (!closed) onError(error);
    }
  });

  return {
    exclusive: true,
    withConnection: (work) =>
      oneAtATime(() => {
        const connection = connect();
        return work((statement) => {
          usedSinceMaintenance ||= /^\s*(with|insert|update|delete|begin(?!.*read only))/.test(statement.sql);
          return connection.ask(statement);
        }, connection);
      }),
    withCopy: (work) =>
      oneCopyAtATime(async () => {
        try {
          await checkpointOrCopy(() => copyCluster(join(dataFolder, "database"), join(copyFolder, "database")));
          const copy = openEmbedded(copyFolder, clock, onError);
          return await work(copy).finally(() => copy.close());
        } finally {
          await rm(copyFolder, { recursive: true, force: true });
        }
      }),
    close: () =>
      oneAtATime(async () => {
        closed = true;
        stopMaintenance();
        await thread.close().finally(unlock);
      }),
  };
}
