// One origin for development: the API goes to a server that restarts on change, and the rest to `next dev`.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { createServer, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Api } from "@rejoin/client";
import { createProxyServer } from "httpxy";

const PORT = 4280;
const SERVER_PORT = 4281;
/** As in the web app's `dev` script. */
const NEXT_PORT = 4282;

const token = randomBytes(32).toString("hex");
const tsx = fileURLToPath(import.meta.resolve("tsx/cli"));
const serve = ["src/main.ts", "serve", "--no-open", "--port", `${SERVER_PORT}`, "--data-dir", "../../.dev-data"];
// Its stdout is dropped, since the link printed there would bypass `next dev`.
spawn(process.execPath, [tsx, "watch", "--clear-screen=false", ...serve], {
  env: { ...process.env, REJOIN_TOKEN: token },
  stdio: ["ignore", "ignore", "inherit"],
});

const proxy = createProxyServer({});
const route = ({ url = "" }: IncomingMessage): { target: string } => ({
  target: `http://127.0.0.1:${/^\/(api\/|panels\/|ws(\/|$)|healthz|readyz)/.test(url) ? SERVER_PORT : NEXT_PORT}`,
});
createServer((request, response) => proxy.web(request, response, route(request)).catch(() => response.destroy()))
  .on("upgrade", (request, socket: Socket, head) => {
    proxy.ws(request, socket, route(request), head).catch(() => socket.destroy());
  })
  .listen(PORT, "127.0.0.1");

const api = new Api({ url: `http://localhost:${PORT}`, token });
for (;;) {
  const link = await api.call("createSignInLink", {}).catch(() => null);
  if (link) {
    console.log(`Sign in: ${link.url}`);
    break;
  }
  await sleep(500);
}
