// Preloaded into every server. On SIGUSR2 it collects all garbage, and leaves its memory usage in its home.
import { renameSync, writeFileSync } from "node:fs";
import { Session } from "node:inspector/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

process.on("SIGUSR2", async () => {
  const session = new Session();
  session.connect();
  // Unlike `gc()`, this also shrinks the heap.
  await session.post("HeapProfiler.collectGarbage");
  // Pages go back to the system on another thread.
  await sleep(500);
  session.disconnect();
  const file = join(process.env.HOME, "memory.json");
  writeFileSync(`${file}.new`, JSON.stringify(process.memoryUsage()));
  renameSync(`${file}.new`, file);
});
