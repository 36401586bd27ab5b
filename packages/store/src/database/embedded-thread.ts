import { Worker } from "node:worker_threads";
import { EMBEDDED_WORKER_FILE } from "../paths.ts";
import type { WorkerReply, WorkerRequest, WorkerSetup } from "./embedded-worker.ts";
import { DISK_FULL, READ_ONLY } from "./failures.ts";

/** One run of the embedded database's engine, and its only connection. */
export class EmbeddedThread {
  hasStarted = false;
  refusesWrites = false;
  readonly #worker: Worker;
  /** The requests in hand, which the thread answers in order. */
  readonly #waiting: { resolve(rows: unknown[]): void; reject(error: Error): void }[] = [];
  #ended: Error | null = null;

  constructor(setup: WorkerSetup) {
    this.#worker = new Worker(EMBEDDED_WORKER_FILE, { workerData: setup });
    this.#worker.on("message", (reply: WorkerReply) => {
      this.hasStarted = true;
      const waiting = this.#waiting.shift();
      if ("rows" in reply) waiting?.resolve(reply.rows);
      else waiting?.reject(this.#toError(reply.error));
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

  /** For want of disk. The engine itself then tells a write from a read. */
  async refuseWrites(refuses: boolean): Promise<void> {
    await this.ask({ sql: `set default_transaction_read_only = ${refuses}` });
    this.refusesWrites = refuses;
  }

  async close(): Promise<void> {
    if (!this.#ended) await this.ask("close");
    this.#ended = new Error("The database is closed.");
    await this.#worker.terminate();
  }

  #toError({ message, code }: { message: string; code: string | undefined }): Error {
    return this.refusesWrites && code === READ_ONLY
      ? Object.assign(new Error("Writes are refused until the data folder's disk has more room."), { code: DISK_FULL })
      : Object.assign(new Error(message), { code });
  }
}
