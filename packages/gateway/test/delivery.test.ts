import { once } from "node:events";
import { CLOSE_UNAUTHENTICATED, MAX_BODY_BYTES, MAX_SUBSCRIPTIONS_PER_SOCKET } from "@rejoin/protocol";
import { append, begin, edit, put, remove, replay, reply, runSql } from "@rejoin/testing";
import { expect, test, vi } from "vitest";
import { HEAD_CHECK_MS } from "../src/gateway.ts";
import { WINDOW_BYTES } from "../src/send-window.ts";
import { LIVENESS_INTERVAL_MS } from "../src/websocket-endpoint.ts";
import { startGateway } from "./test-gateway.ts";

test("readers who join during a stream each get all of it, unbroken", async () => {
  const { id, write, connect, leftBehind } = await startGateway();
  const { resumeGrant } = await leftBehind();
  await write(begin("m"));
  const socket = await connect();
  const words = Array.from({ length: 100 }, (_, n) => `${n} `);
  for (const [n, word] of words.entries()) {
    if (n % 10 === 0) socket.send({ type: "subscribe", sub: `s${n}`, conversationId: id, resumeGrant });
    await write(append("m", word));
  }
  for (let n = 0; n < 100; n += 10) expect(replay(await socket.changes(`s${n}`, 0, 101)).get("m")).toBe(words.join(""));
});

test("a commit that lands while the watermark is being read is not lost", async () => {
  const { id, store, write, connect } = await startGateway();
  const getWatermark = store.getWatermark.bind(store);
  vi.spyOn(store, "getWatermark").mockImplementation(async (access) => {
    const watermark = await getWatermark(access);
    await write(put("m", "in between"));
    return watermark;
  });
  const socket = await connect();
  expect(await socket.subscribe(id, { sub: "s" })).toMatchObject({ cursor: 0 });
  expect(replay(await socket.changes("s", 0, 1)).get("m")).toBe("in between");
});

test("a reader that stops acknowledging is sent one window, slows nobody, and later catches up", async () => {
  const { id, write, connect } = await startGateway();
  const [stalled, healthy] = [await connect(), await connect()];
  const stalledGrant = (await stalled.subscribe(id, { sub: "s" })).resumeGrant;
  const healthyGrant = (await healthy.subscribe(id, { sub: "s" })).resumeGrant;
  const text = "x".repeat(WINDOW_BYTES / 8);
  const heard = healthy.changes("s", 0, 40, healthyGrant);
  for (let n = 0; n < 40; n++) await write(put(`m${n}`, text));
  expect(replay(await heard).size).toBe(40);

  expect(await stalled.ping()).toEqual({ s: 40 });
  expect(stalled.frames.items.map(({ to }) => to)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(replay(await stalled.changes("s", 0, 40, stalledGrant)).size).toBe(40);
  await write(put("last", "live again"));
  expect(replay(await stalled.changes("s", 40, 41)).get("last")).toBe("live again");
});

test("a frame that stops short of the head names it, since it omits rows that changed again later", async () => {
  const { id, write, connect } = await startGateway();
  const socket = await connect();
  const { resumeGrant } = await socket.subscribe(id, { sub: "first" });
  socket.send({ type: "unsubscribe", sub: "first" });
  await socket.ping();
  await write(put("edited", "old"), put("large", "x".repeat(WINDOW_BYTES / 4)), put("edited", "new"));

  await socket.subscribe(id, { sub: "s", resumeGrant });
  const [short, last] = [await socket.take("s", "changes"), await socket.take("s", "changes")];
  expect([short.to, short.head, short.changes.length]).toEqual([2, 3, 1]);
  expect([last.to, last.head]).toEqual([3, undefined]);
});

test("a filter leaves no gap, live or replayed", async () => {
  const { id, write, connect, leftBehind } = await startGateway();
  const socket = await connect();
  const { resumeGrant } = await leftBehind({ roles: ["user", "user"] });
  await socket.subscribe(id, { sub: "live", roles: ["user"] });
  await write(begin("a"), reply("b", "x"));
  await write(append("a", "x"), remove("b"));
  expect(await socket.changes("live", 0, 4)).toEqual([]);
  await write(put("p", "prompt"));
  await socket.subscribe(id, { sub: "replayed", roles: ["user"], resumeGrant });
  expect(await socket.changes("replayed", 0, 5)).toEqual(await socket.changes("live", 4, 5));
});

test("heartbeats carry each head within five seconds", async () => {
  const { id, clock, write, connect } = await startGateway();
  const socket = await connect();
  await socket.subscribe(id, { sub: "s" });
  await write(put("a", "1"), edit("a", { text: "2" }));
  for (let beat = 0; beat < 3; beat++) {
    clock.advance(5000);
    expect((await socket.take(undefined, "heads")).heads).toEqual({ s: 2 });
  }
});

test("the heartbeat's timer runs only while there is a socket", async () => {
  const { clock, gateway, connect } = await startGateway();
  // Past the notice of the conversation's creation.
  clock.advance(1000);
  const timersAtRest = clock.pending.length;
  for (let visit = 0; visit < 2; visit++) {
    const socket = await connect();
    expect(clock.pending).toHaveLength(timersAtRest + 1);
    clock.advance(5000);
    await socket.take(undefined, "heads");
    socket.ws.terminate();
    await expect.poll(() => gateway.socketCount).toBe(0);
    await expect.poll(() => clock.pending).toHaveLength(timersAtRest);
  }
});

test("changes and removals that were never announced to this process are still delivered", async () => {
  const { id, access, clock, connect, otherStore } = await startGateway();
  const other = await otherStore();
  const socket = await connect();
  await socket.subscribe(id, { sub: "s" });
  const large = "x".repeat(20_000);
  await other.write(access, { ops: [put("m", large)] });
  clock.advance(HEAD_CHECK_MS);
  expect(replay(await socket.changes("s", 0, 1)).get("m")).toBe(large);
  await other.deleteConversation(access);
  clock.advance(HEAD_CHECK_MS);
  await socket.take("s", "removed");
});

test("removal ends a subscription at once, and for good", async () => {
  const { id, access, store, gateway, connect } = await startGateway();
  const socket = await connect();
  const { resumeGrant } = await socket.subscribe(id, { sub: "s" });
  await store.deleteConversation(access);
  await socket.take("s", "removed");
  expect(await socket.subscribe(id, { resumeGrant })).toMatchObject({ error: { code: "not_found" } });
  expect(gateway.topicCount).toBe(0);
});

test("a half-open socket that times out later leaves its successor alone", async () => {
  const { id, clock, write, connect } = await startGateway();
  const old = await connect();
  const { resumeGrant } = await old.subscribe(id, { sub: "s" });
  old.ws.pause();
  const fresh = await connect();
  await fresh.subscribe(id, { sub: "s", resumeGrant });

  // The new one sends nothing of its own either, like a hidden tab, but its browser answers pings.
  const pinged = once(fresh.ws, "ping");
  clock.advance(LIVENESS_INTERVAL_MS);
  await pinged;
  await fresh.subscribe("missing");
  clock.advance(LIVENESS_INTERVAL_MS);
  old.ws.resume();
  await old.closed;
  await write(put("m", "still here"));
  expect(replay(await fresh.changes("s", 0, 1)).get("m")).toBe("still here");
});

test("revoking a credential closes its sockets, and no others", async () => {
  const { gateway, connect } = await startGateway();
  const [laptop, phone] = [await connect("owner", "laptop"), await connect("owner", "phone")];
  gateway.revoke("phone");
  expect(await phone.closed).toBe(CLOSE_UNAUTHENTICATED);
  expect(await laptop.ping()).toEqual({});
});

test("writes on a socket are applied in the order sent, and a bad one is answered by its id", async () => {
  const { id, access, store, connect } = await startGateway();
  const socket = await connect();
  const ops = [begin("m"), append("m", "a"), append("none", "x"), { type: "unknown" }, append("m", "b")];
  for (const [n, op] of ops.entries()) socket.send({ type: "write", id: `w${n}`, conversationId: id, ops: [op] });
  expect(await socket.take("w4", "written")).toMatchObject({ seq: 3 });
  expect((await socket.take("w2", "error")).error.code).toBe("conflict");
  expect((await socket.take("w3", "error")).error.code).toBe("invalid_query");
  expect((await store.readMessages(access, { limit: 1 })).rows[0].text).toBe("ab");
});

test("a malformed frame affects no other socket or subscription", async () => {
  const { id, write, connect } = await startGateway();
  const [socket, binary, huge] = [await connect(), await connect(), await connect()];
  await socket.subscribe(id, { sub: "s" });
  for (const text of ["{", "null", "[]", '{"type":"nope"}', '{"type":"subscribe","sub":7}']) {
    socket.ws.send(text);
    expect((await socket.take(undefined, "error")).error.code).toBe("invalid_query");
  }
  binary.ws.send(Buffer.from("{}"));
  huge.ws.send("x".repeat(MAX_BODY_BYTES + 1));
  expect([await binary.closed, await huge.closed]).toEqual([1003, 1009]);
  await write(put("m", "fine"));
  expect(replay(await socket.changes("s", 0, 1)).get("m")).toBe("fine");
});

test("a socket's subscriptions are limited", async () => {
  const { id, connect } = await startGateway();
  const socket = await connect();
  await Promise.all(
    Array.from({ length: MAX_SUBSCRIPTIONS_PER_SOCKET }, (_, n) => socket.subscribe(id, { sub: `${n}` })),
  );
  expect(await socket.subscribe(id)).toMatchObject({ error: { code: "too_large" } });
  socket.send({ type: "unsubscribe", sub: "0" });
  expect(await socket.subscribe(id)).toMatchObject({ type: "subscribed" });
});

test("the list's revision changes with the list, and not with each token", async () => {
  const { clock, write, connect } = await startGateway();
  const socket = await connect();
  const revision = async () => (await socket.take(undefined, "revisions")).revisions.conversations;
  socket.send({ type: "watch" });
  const first = await revision();
  await write(begin("m"));
  clock.advance(200);
  const second = await revision();
  await write(append("m", "token"));
  clock.advance(4000);
  expect([second === first, await revision()]).toEqual([false, second]);
});

test("a subscription is ended when the database turns out to have lost history", async () => {
  const { id, url, clock, write, connect } = await startGateway();
  const socket = await connect();
  await socket.subscribe(id, { sub: "s" });
  await write(put("a", "1"), put("b", "2"));
  await runSql(url, "update conversations set head = 1");
  clock.advance(HEAD_CHECK_MS);
  await expect.poll(() => socket.frames.items.at(-1)).toMatchObject({ sub: "s", error: { reason: "unknown_history" } });
});

test("frames of every size that one commit causes arrive whole and in order", async () => {
  const { store, connect } = await startGateway();
  const socket = await connect();
  const sizes = [0, 1, 20, 21, 22, 7000, 21_000, 22_000, 70_000, 2];
  const ids = await Promise.all(sizes.map(async () => (await store.createConversation("owner", {})).id));
  for (const conversationId of ids) {
    await store.write({ conversationId, userId: "owner" }, { ops: [begin("m")] });
    await socket.subscribe(conversationId, { sub: conversationId });
  }
  const appended = sizes.map((size) => "漢".repeat(size));
  await Promise.all(
    ids.map((conversationId, n) =>
      store.write({ conversationId, userId: "owner" }, { ops: [append("m", appended[n])] }),
    ),
  );
  await socket.ping();
  expect(socket.frames.items.map(({ changes }) => changes[0].text)).toEqual(appended);
});
