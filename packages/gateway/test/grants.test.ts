import { GRANT_LIFETIME_S } from "@rejoin/protocol";
import { numbered, put, replay, reply } from "@rejoin/testing";
import { expect, test } from "vitest";
import { startGateway } from "./test-gateway.ts";

const LIFETIME_MS = GRANT_LIFETIME_S * 1000;
const tamper = (token) => `${token.slice(0, 9)}${token[9] === "A" ? "B" : "A"}${token.slice(10)}`;

test("a replay accepts every contiguous ACK, and then a later change", async () => {
  const { id, write, connect, leftBehind } = await startGateway();
  await write(...numbered(10));
  const { resumeGrant } = await leftBehind();
  await write(put("a", "eleven"), put("b", "twelve"));

  const socket = await connect();
  const subscribed = await socket.subscribe(id, { sub: "s", resumeGrant });
  expect(subscribed).toMatchObject({ disposition: "replay", cursor: 10, watermark: 12, expiresIn: 600 });
  expect([...replay(await socket.changes("s", 10, 12)).values()]).toEqual(["eleven", "twelve"]);
  const first = await socket.ack("s", 11, subscribed.resumeGrant);
  expect(first).toMatchObject({ type: "acked", seq: 11 });
  expect(await socket.ack("s", 12, first.resumeGrant)).toMatchObject({ type: "acked", seq: 12 });

  await write(put("c", "thirteen"));
  await socket.changes("s", 12, 13);
  // Pipelined: with a grant from before the last ACK.
  expect(await socket.ack("s", 13, subscribed.resumeGrant)).toMatchObject({ type: "acked", seq: 13 });
});

test("a replay that is dropped before any ACK starts again from the same place", async () => {
  const { write, leftBehind } = await startGateway();
  const fresh = await leftBehind();
  await write(...numbered(3));
  const dropped = await leftBehind({ resumeGrant: fresh.resumeGrant });
  expect(await leftBehind({ resumeGrant: dropped.resumeGrant })).toMatchObject({ disposition: "replay", cursor: 0 });
  expect(await leftBehind({ resumeGrant: dropped.resumeGrant, after: 2 })).toMatchObject({ cursor: 2 });
});

test("any other ACK is refused, and moves nothing", async () => {
  const { id, store, write, connect, leftBehind } = await startGateway();
  const filtered = await leftBehind({ roles: ["user"] });
  const elsewhere = await leftBehind({}, (await store.createConversation("owner", {})).id);
  await write(put("a", "1"));
  const socket = await connect();
  const { resumeGrant, snapshotGrant } = await socket.subscribe(id, { sub: "s" });
  await write(put("b", "2"), put("c", "3"));
  await socket.changes("s", 1, 3);
  const ahead = await leftBehind();

  for (const [seq, grant] of [
    [4, resumeGrant],
    [0, resumeGrant],
    [2, ahead.resumeGrant],
    [3, tamper(resumeGrant)],
    [3, `${resumeGrant}.`],
    [3, ""],
    [3, snapshotGrant],
    [3, filtered.resumeGrant],
    [3, elsewhere.resumeGrant],
  ]) {
    expect(await socket.ack("s", seq, grant)).toMatchObject({ error: { code: "invalid_query", retryable: false } });
  }
  expect(await socket.ack("s", 2, resumeGrant)).toMatchObject({ type: "acked", seq: 2 });
  expect(await socket.ack("s", 1, resumeGrant)).toMatchObject({ type: "error" });
});

test("repeating the last ACK keeps an idle subscription's grant alive; an expired one is never accepted", async () => {
  const { id, clock, connect, leftBehind } = await startGateway();
  const socket = await connect();
  const { resumeGrant } = await socket.subscribe(id, { sub: "s" });
  clock.jump(LIFETIME_MS - 1);
  const refreshed = await socket.ack("s", 0, resumeGrant);
  clock.jump(1);
  expect(await socket.ack("s", 0, resumeGrant)).toMatchObject({ error: { code: "invalid_query", reason: "expired" } });
  expect(await leftBehind({ resumeGrant })).toMatchObject({ disposition: "replaced", reason: "expired" });
  expect(await leftBehind({ resumeGrant: refreshed.resumeGrant })).toMatchObject({ disposition: "replay" });
});

test("a cursor that cannot be honoured is replaced, with the reason and a grant that works", async () => {
  const { id, write, connect, leftBehind } = await startGateway();
  const { resumeGrant } = await leftBehind();
  await write(put("a", "1"), reply("b", "2"));
  const socket = await connect();
  for (const [fields, reason] of [
    [{ resumeGrant: tamper(resumeGrant) }, "forged"],
    [{ resumeGrant, roles: ["user"] }, "mismatched"],
    [{ resumeGrant, after: 3 }, "unknown_history"],
    [{ resumeGrant, after: 1, seen: 3 }, "unknown_history"],
  ]) {
    const replaced = await socket.subscribe(id, fields);
    expect(replaced).toMatchObject({ disposition: "replaced", reason, cursor: 2, watermark: 2 });
    expect(await socket.ack(replaced.sub, 2, replaced.resumeGrant)).toMatchObject({ type: "acked" });
  }
});

test("a grant is no substitute for access, and a failed subscribe leaves nothing registered", async () => {
  const { id, gateway, connect } = await startGateway();
  const owner = await connect();
  const { resumeGrant } = await owner.subscribe(id, { sub: "s" });
  expect(await owner.subscribe("missing", { sub: "s" })).toMatchObject({ error: { code: "not_found" } });
  const stranger = await connect("stranger");
  expect(await stranger.subscribe(id, { resumeGrant })).toMatchObject({ error: { code: "not_found" } });
  expect([await owner.ping(), await stranger.ping(), gateway.topicCount]).toEqual([{}, {}, 0]);
});
