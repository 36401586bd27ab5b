import { GRANT_LIFETIME_S } from "@rejoin/protocol";
import type { HttpReply, HttpRequest, Server } from "../world/server.ts";
import type { World } from "../world/world.ts";
import type { Call } from "./call.ts";
import { type Invariant, PRIVATE } from "./invariants.ts";

/** Passes a request to a server, and checks its reply against the rules for tokens, access and panels. */
export async function refereeCall(
  world: World,
  server: Server,
  userId: string,
  call: Call,
  request: HttpRequest,
): Promise<HttpReply> {
  const { ledger, tokens, scheduler } = world;
  const { kind, conversationId } = call;
  if (kind === "other") return server.answer(request);

  const snapshot = tokens.issued.get(call.snapshotGrant ?? "");
  const sent = [snapshot, tokens.issued.get(call.cursor ?? "")];
  const anyExpired = (): boolean => sent.some((token) => token && server.clock.now() >= token.expiresAt);
  const access = { userId, conversationId, generation: snapshot?.generation ?? null };
  const before = {
    expired: anyExpired(),
    allowed: ledger.mayRead(access),
    accessChanges: ledger.accessChanges,
    clockErrorMs: server.clockErrorMs,
  };

  const reply = await server.answer(request);
  const body = JSON.parse(reply.text || "{}");
  const violate = (invariant: Invariant, what: string): void =>
    scheduler.violate(invariant, `${server.name} ${what}, in ${request.method} ${request.url.pathname}`);

  // A token that was good at any moment while the request was being served may be taken either way.
  const [alwaysExpired, neverExpired] = [before.expired && anyExpired(), !before.expired && !anyExpired()];
  const steady = before.clockErrorMs === server.clockErrorMs;
  if (body.error?.code === "invalid_query" && !call.counterfeit && ledger.era === (snapshot?.era ?? ledger.era)) {
    if (body.error.reason !== "expired" || (neverExpired && steady))
      violate("good-token-accepted", `says "${body.error.message}"`);
  }
  if (reply.status !== 200) return reply;

  if (call.counterfeit || (alwaysExpired && steady))
    violate("bad-token-refused", "takes a counterfeit or expired token");
  if (!before.allowed && before.accessChanges === ledger.accessChanges) violate("access-checked", `answers ${userId}`);
  if (call.panel && reply.text.includes(PRIVATE)) violate("safe-view", "sends a panel something private");
  if (snapshot?.era === ledger.era && (kind === "messages" || kind === "turns")) {
    const cutoff = ledger.history(conversationId).at(kind, snapshot.position).length;
    if (body.range.to > cutoff || (!call.cursor && !call.before && body.range.to < cutoff))
      violate("cutoff-kept", `reads to ${body.range.to}, not ${cutoff}`);
  }

  const expiresAt = server.clock.now() + GRANT_LIFETIME_S * 1000;
  if (body.binding) {
    const bound = { ...access, generation: body.generation, filter: "", position: 0, era: ledger.era };
    tokens.issued.set(body.binding, { ...bound, purpose: "binding", expiresAt });
  }
  if (snapshot && body.snapshotGrant) tokens.issued.set(body.snapshotGrant, { ...snapshot, expiresAt });
  if (snapshot && body.cursor) tokens.issued.set(body.cursor, { ...snapshot, purpose: "cursor", expiresAt });
  return reply;
}
