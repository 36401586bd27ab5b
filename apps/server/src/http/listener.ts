import { once } from "node:events";
import { createServer, type RequestListener, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const REQUEST_PATIENCE_MS = 1500;
/** After a restart every client comes back at once, and one that does not fit waits a second or more to try again. */
const BACKLOG = 8192;
/** Longer than a proxy keeps an idle connection (Caddy: two minutes), or it could send a request down one as it closes. */
const KEEP_ALIVE_MS = 130_000;
/** For a whole request to arrive. Node's own five minutes would cut off a large attachment on a slow link. */
const ARRIVAL_PATIENCE_MS = 30 * 60_000;

/** The server's one port. */
export class Listener {
  readonly http: Server;
  readonly #unanswered = new Set<ServerResponse>();

  constructor(answer: RequestListener) {
    this.http = createServer(
      { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: ARRIVAL_PATIENCE_MS },
      (request, response) => {
        this.#unanswered.add(response.once("close", () => this.#unanswered.delete(response)));
        answer(request, response);
      },
    );
  }

  /** Gives a URL at which this machine can reach it. */
  async open(host: string, port: number): Promise<string> {
    try {
      await once(this.http.listen({ port, host, backlog: BACKLOG }), "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
      throw new Error(`Port ${port} is in use. Stop what is using it, or choose another with --port.`);
    }
    const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
    return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${(this.http.address() as AddressInfo).port}`;
  }

  /** Takes no more connections, and gives the requests in hand a moment to be answered. Websockets are left open. */
  async close(): Promise<void> {
    this.http.close();
    for (const response of this.#unanswered) response.shouldKeepAlive = false;
    const answered = Promise.allSettled([...this.#unanswered].map((response) => once(response, "close")));
    await Promise.race([answered, sleep(REQUEST_PATIENCE_MS, null, { ref: false })]);
    this.http.closeAllConnections();
  }
}
