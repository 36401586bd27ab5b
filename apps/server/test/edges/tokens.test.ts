import { SNAPSHOT_HEADER } from "@rejoin/protocol";
import { TestSocket } from "@rejoin/testing";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { damage, runs } from "./arbitraries.ts";
import { bearer, shareServer } from "./edge-rig.ts";

const rig = shareServer();
const genuine = {};
let id;
let conversationToken;
let socket;
let subscribed;

const read = (query, snapshotGrant) =>
  rig.server.request("GET", `/conversations/${id}/messages?${new URLSearchParams({ limit: 1, ...query })}`, undefined, {
    ...bearer(rig.server.token),
    [SNAPSHOT_HEADER]: snapshotGrant,
  });
const renew = (tokens) => rig.server.request("POST", "/continuations/renew", { ...genuine, ...tokens });
const ofReply = async (reply) => (await reply).body.error?.code ?? "accepted";
const ofFrame = async (frame) => (await frame).error?.code ?? "accepted";

beforeAll(async () => {
  id = await rig.newConversation();
  socket = await rig.openSocket();
  subscribed = await socket.subscribe(id);
  genuine.resumeGrant = subscribed.resumeGrant;
  genuine.snapshotGrant = subscribed.snapshotGrant;
  genuine.cursor = (await read({}, genuine.snapshotGrant)).body.cursor;
  genuine.binding = (await rig.server.api("POST", "/plugins/usage/bindings", { conversationId: id })).binding;
  genuine.token = (await rig.server.api("POST", "/tokens", { label: "Test" })).token;
  conversationToken = (await rig.server.api("POST", `/conversations/${id}/tokens`, {})).token;
});

const resume = async (resumeGrant) => {
  const { disposition } = await socket.subscribe(id, { sub: "other", resumeGrant });
  return disposition === "replay" ? "accepted" : disposition;
};
const upgrade = (token) =>
  TestSocket.open(rig.server.url, bearer(token)).then(
    ({ ws }) => ws.terminate() ?? "accepted",
    ({ message }) => message.slice(-3),
  );

test.for([
  ["resumeGrant", "a subscribe", "replaced", resume],
  ["resumeGrant", "an ACK", "invalid_query", (grant) => ofFrame(socket.ack(subscribed.sub, subscribed.cursor, grant))],
  ["binding", "a subscribe", "invalid_query", (binding) => ofFrame(socket.subscribe(id, { sub: "other", binding }))],
  ["snapshotGrant", "a read", "invalid_query", (grant) => ofReply(read({}, grant))],
  ["snapshotGrant", "a renewal", "invalid_query", (snapshotGrant) => ofReply(renew({ snapshotGrant }))],
  ["cursor", "a read", "invalid_query", (cursor) => ofReply(read({ cursor }, genuine.snapshotGrant))],
  // An empty one counts as none here, and none is given back.
  ["cursor", "a renewal", "invalid_query", (cursor) => ofReply(renew({ cursor: cursor || "." }))],
  [
    "token",
    "a request",
    "unauthenticated",
    (t) => ofReply(rig.server.request("GET", "/session", undefined, bearer(t))),
  ],
  ["token", "an upgrade", "401", upgrade],
])("a damaged %s in %s gives %s", async ([name, , refusal, present]) => {
  const token = genuine[name];
  const others = Object.values(genuine).filter((other) => other !== token);
  const spliced = others.map((other) => `${token.split(".")[0]}.${other.split(".").at(-1)}`);
  for (const wrong of ["", ".", ...others, ...spliced]) expect(await present(wrong), wrong).toBe(refusal);
  await fc.assert(
    fc.asyncProperty(damage, async (change) => void expect(await present(change(token))).toBe(refusal)),
    runs(100),
  );
  expect(await present(token)).toBe("accepted");
});

test("a damaged conversation token is unauthenticated, and a whole one gets no backup", async () => {
  const ask = (token) => ofReply(rig.server.request("GET", `/conversations/${id}`, undefined, bearer(token)));
  await fc.assert(
    fc.asyncProperty(
      damage,
      async (change) => void expect(await ask(change(conversationToken))).toBe("unauthenticated"),
    ),
    runs(100),
  );
  expect(await ask(conversationToken)).toBe("accepted");
  expect((await rig.server.request("POST", "/backup", {}, bearer(conversationToken))).body.error).toBeDefined();
});
