// Preloaded into `next start`, this treats the chat route as a serverless host does: once the route has responded, and
// all that it gave to `waitUntil` has settled, the process is frozen. Next.js finds a host's `waitUntil` by this symbol.
import { subscribe } from "node:diagnostics_channel";
import { writeSync } from "node:fs";

const work = [];
globalThis[Symbol.for("@next/request-context")] = { get: () => ({ waitUntil: (promise) => work.push(promise) }) };

subscribe("http.server.response.finish", async ({ request }) => {
  if (request.url !== "/api/chat") return;
  while (work.length > 0) await Promise.allSettled(work.splice(0));
  writeSync(process.stdout.fd, "Frozen\n");
  process.kill(process.pid, "SIGSTOP");
});
