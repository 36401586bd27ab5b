// PGlite blocks its thread for as long as a query runs, so it has one to itself. One request is in hand at a time.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { messages } from "@electric-sql/pglite";
import type { Statement } from "./driver.ts";
import { openDurablePglite } from "./durable-pglite.ts";

export type WorkerRequest = Statement | "close";
export type WorkerReply = { rows: unknown[] } | { error: { message: string; code: string | undefined } };

const port = parentPort as MessagePort;
const reply = (message: WorkerReply): void => port.postMessage(message);
const pglite = await openDurablePglite(workerData);

port.on("message", async (request: WorkerRequest) => {
  if (request === "close") {
    await pglite.close();
    return reply({ rows: [] });
  }
  try {
    const { rows } = await pglite.query(request.sql, request.params, { rowMode: request.rowMode });
    reply({ rows });
  } catch (error) {
    // Anything but an ordinary SQL error may have left the engine unsound. It ends the thread, and a new one recovers.
    if (!(error instanceof messages.DatabaseError) || error.severity !== "ERROR") throw error;
    reply({ error: { message: error.message, code: error.code } });
  }
});
