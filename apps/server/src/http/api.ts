import type { Hold } from "@rejoin/gateway";
import { pairRoute, runRoute } from "@rejoin/link";
import {
  assertInScope,
  backupRoute,
  conversationNotFound,
  downloadRoute,
  exportRoute,
  LinkRequest,
  linkRoutes,
  MAX_BODY_BYTES,
  metricsRoute,
  openApiRoute,
  pictureRoute,
  RejoinError,
  type Route,
  type RouteName,
  routes,
  uploadRoute,
  validate,
} from "@rejoin/protocol";
import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import type { Services } from "../services.ts";
import { receiveAttachment, sendAttachment } from "./attachments.ts";
import { sendBackup } from "./backup.ts";
import { compressedJson } from "./compressed-json.ts";
import { sendExport } from "./export.ts";
import { findSecret } from "./find-secret.ts";
import { assertOwner, type Call, type HttpEnv } from "./handler.ts";
import { handlers } from "./handlers/index.ts";
import { pinPane, startRun } from "./handlers/panes.ts";
import { openLink } from "./open-link.ts";
import { describeApi } from "./openapi.ts";
import { sendPicture } from "./pictures.ts";
import { InputReader } from "./read-input.ts";
import { deleteSessionCookies, endHeldSession, readSessionCookies } from "./session-cookie.ts";
import { signInHandler } from "./sign-in.ts";

/** Anyone can post to sign-in and to pairing, so they are given no room to make the server work. */
const MAX_SIGN_IN_BYTES = 4096;
const PREFLIGHT_LIFETIME_S = 7200;
const MAX_PIN_BODY_BYTES = 64 * 1024;
/** It holds a shell's variables, which the system keeps to about this much. */
const MAX_RUN_BODY_BYTES = 2 * 1024 * 1024;

interface ApiEnv extends HttpEnv {
  Variables: { call: Omit<Call, "http">; hold: Hold };
}

export function createApi(services: Services): Hono<ApiEnv> {
  const { identity, site, hosts, intake, clock } = services;
  const secretOf = (http: Context<ApiEnv>): string | undefined =>
    findSecret(site.admit(http.env.incoming.headers), identity.cookieName);
  const inputs = new InputReader(clock);
  const signIn = signInHandler<ApiEnv>(services);
  const api = new Hono<ApiEnv>();

  if (site.guestOrigins.length > 0) api.use(cors({ origin: site.guestOrigins, maxAge: PREFLIGHT_LIFETIME_S }));
  api.post(routes.signIn.path, async (http) => {
    site.checkOrigin(http.env.incoming.headers);
    return http.json(await signIn(validate(routes.signIn.input, await inputs.read(http, MAX_SIGN_IN_BYTES)), http));
  });

  // The page deletes its half of the cookie as it signs out, so it has no credential by the time it says so.
  api.delete(routes.signOut.path, async (http, next) => {
    const held = readSessionCookies(site.admit(http.env.incoming.headers).cookie, identity.cookieName);
    if (!held || secretOf(http)) return next();
    await endHeldSession(held, services);
    deleteSessionCookies(http, services);
    return http.json({});
  });

  api.post(pairRoute.path, async (http) => {
    const { token, key } = validate(pairRoute.input, await inputs.read(http, MAX_SIGN_IN_BYTES));
    const { id, name } = await hosts.pairings.pair(token, key);
    return http.json({ id, name });
  });

  // A pane's token and a host's key are no user's credentials, so each is heard on its one route, and nowhere after.
  api.put(routes.pinPane.path, async (http, next) => {
    const pane = await hosts.panes.findByToken(secretOf(http));
    if (!pane) return next();
    const input = validate(routes.pinPane.input, await inputs.read(http, MAX_PIN_BODY_BYTES));
    return http.json(await pinPane(input, services, pane));
  });
  api.post(runRoute.path, async (http, next) => {
    const host = await hosts.pairings.findByKey(secretOf(http));
    if (!host) return next();
    const input = validate(runRoute.input, await inputs.read(http, MAX_RUN_BODY_BYTES));
    return http.json(await startRun({ ...input, hostId: host.id }, services));
  });

  api.use(async (http, next) => {
    if (await hosts.panes.findByToken(secretOf(http))) {
      throw new RejoinError(
        "forbidden",
        "A pane's token can only set its pin. For more, unset REJOIN_URL and REJOIN_TOKEN.",
      );
    }
    if (await hosts.pairings.findByKey(secretOf(http)))
      throw new RejoinError("forbidden", "A host's key is good only for that host's own work.");
    const caller = await identity.identify(secretOf(http));
    // A conversation's token acts as its maker, but unlike an owner it cannot read in the trash.
    if (caller.scope && (await services.store.trash.has(caller.scope.conversationId))) throw conversationNotFound();
    http.set("call", { ...services, ...caller });
    // Until the handler has ended, and not until the caller hangs up, since the body is in memory for that long.
    const hold = intake.holdFor(caller);
    http.set("hold", hold);
    await next().finally(hold.release);
  });
  api.put(uploadRoute.path, (http) => receiveAttachment({ ...http.var.call, http: http as Context }, http.var.hold));
  api.get(downloadRoute.path, (http) => sendAttachment({ ...http.var.call, http: http as Context }));
  api.get(pictureRoute.path, (http) => sendPicture({ ...http.var.call, http: http as Context }));

  for (const [name, handler] of Object.entries(handlers)) {
    const route: Route = routes[name as RouteName];
    // The table of handlers is typed route by route, which a loop over it cannot express.
    const handle = handler as (input: unknown, call: Omit<Call, "http"> & { http: Context }) => Promise<object>;
    api.on(route.method, route.path, async (http) => {
      const { call, hold } = http.var;
      assertInScope(call.scope, route.tokenAccess, http.req.param("conversationId"));
      if (route.ownerOnly) assertOwner(call);
      const answer = (input: unknown): Promise<object> => handle(validate(route.input, input), { ...call, http });
      return compressedJson(http, await inputs.use(http, { userId: call.userId, hold }, answer));
    });
  }
  api.post(linkRoutes.open.path, (http) => http.json({ linkId: openLink(http.var.call) }));
  api.post(linkRoutes.use.path, async (http) => {
    const { call, hold } = http.var;
    const answer = (input: unknown): Promise<object> => services.links.answer(validate(LinkRequest, input), call);
    return compressedJson(http, await inputs.use(http, { userId: call.userId, hold }, answer));
  });
  // What follows is not in the table, and so is closed to a conversation's token.
  api.use((http, next) => {
    assertInScope(http.var.call.scope, undefined, undefined);
    return next();
  });
  api.get(openApiRoute.path, (http) => http.json(describeApi()));
  api.get(exportRoute.path, async (http) =>
    sendExport(await inputs.read(http, MAX_BODY_BYTES), { ...http.var.call, http: http as Context }),
  );
  api.get(metricsRoute.path, async (http) => {
    assertOwner(http.var.call);
    const { registry } = services.metrics;
    return http.body(await registry.metrics(), 200, { "Content-Type": registry.contentType });
  });
  api.post(runRoute.path, async (http) => {
    assertOwner(http.var.call);
    return http.json(await startRun(validate(runRoute.input, await inputs.read(http, MAX_RUN_BODY_BYTES)), services));
  });
  api.post(backupRoute.path, (http) => {
    assertOwner(http.var.call);
    return sendBackup({ ...http.var.call, http: http as Context });
  });
  api.all("*", (http) => {
    throw new RejoinError("not_found", `There is no route ${http.req.method} ${http.req.path}.`);
  });
  return api;
}
