// PGlite blocks its thread for as long as a query runs, so it has one to itself.
import { on } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { messages } from "@electric-sql/pglite";
import type { Statement } from "./driver.ts";
import { createCluster, openDurablePglite } from "./durable-pglite.ts";
import { PreparedStatements } from "./prepared-statements.ts";

export interface WorkerSetup {
  folder: string;
  isNew: boolean;
}
export type WorkerRequest = Statement | "close";
export type WorkerReply = { rows: unknown[] } | { error: { message: string; code: string | undefined } };

const port = parentPort as MessagePort;
const reply = (message: WorkerReply): void => port.postMessage(message);
const { folder, isNew } = workerData as WorkerSetup;
if (isNew) await createCluster(folder);
const pglite = await openDurablePglite(folder);
const statements = new PreparedStatements(pglite);

async function answer(request: WorkerRequest): Promise<void> {
  if (request === "close") {
    await pglite.close();
    return reply({ rows: [] });
  }
  try {
    reply({ rows: await statements.run(request) });
  } catch (error) {
    // Anything but an ordinary SQL error may have left the engine unsound. It ends the thread, and a new one recovers.
    if (!(error instanceof messages.DatabaseError) || error.severity !== "ERROR") throw error;
    reply({ error: { message: error.message, code: error.code } });
  }
}

for await (const [request] of on(port, "message")) await answer(request);
