import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { API_PREFIX, HOST_AWAY, RejoinError } from "@rejoin/protocol";
import { Hono } from "hono";
import { routePath } from "hono/route";
import type { Services } from "../services.ts";
import { createApi } from "./api.ts";
import type { HttpEnv } from "./handler.ts";
import { createPages } from "./pages.ts";

const RETRY_AFTER_S = 1;

export function createApp(services: Services): Hono<HttpEnv> {
  const app = new Hono<HttpEnv>();

  app.onError((thrown, http) => {
    const error = RejoinError.from(thrown);
    // A caller that hangs up in the middle of its body is no failure of ours, and nor is a laptop that sleeps.
    const isForeseen = thrown === http.env.incoming.errored || error.reason === HOST_AWAY;
    if (error.code === "upstream_failure" && !isForeseen) services.onError(error);
    if (error.code === "rate_limited" && !http.res.headers.has("Retry-After"))
      http.header("Retry-After", `${RETRY_AFTER_S}`);
    return http.json({ error: error.toWire() }, error.status);
  });

  // Ahead of the check of `Host`, since a load balancer probes by whatever name it likes.
  app.get("/healthz", (http) => http.json({ ok: true }));
  app.get("/readyz", async (http) => {
    if (services.draining.aborted) {
      return http.json({ error: new RejoinError("upstream_failure", "The server is stopping.").toWire() }, 503);
    }
    await services.store.health.ping();
    return http.json({ ok: true });
  });

  app.use(async (http, next) => {
    const began = performance.now();
    await next();
    const ms = performance.now() - began;
    // The route's pattern, since a path or a query can hold anything.
    const labels = { method: http.req.method, route: routePath(http), status: http.res.status };
    services.metrics.requests.observe(labels, ms / 1000);
    services.log?.debug({ ...labels, ms: Math.round(ms) }, "request");
  });
  app.use((http, next) => {
    http.header("Cache-Control", "no-store");
    http.header("X-Content-Type-Options", "nosniff");
    http.header("Referrer-Policy", "same-origin");
    services.site.checkHost(http.env.incoming.headers);
    return next();
  });
  return app.route(API_PREFIX, createApi(services)).route("/", createPages(services.store));
}

export function toRequestListener(app: Hono<HttpEnv>): RequestListener {
  return getRequestListener(async (request, bindings) => {
    const response = await app.fetch(request, bindings);
    // A route that has written its own reply says so, but that is lost when Hono copies a response to add headers.
    return bindings.outgoing.headersSent ? RESPONSE_ALREADY_SENT : response;
  });
}
