import {
  append,
  begin,
  createDatabase,
  edit,
  finish,
  numbered,
  put,
  remove,
  TestServer,
  texts,
  turn,
} from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { MAX_BACKFILL_ROWS } from "../src/conversation/reads.ts";
import { MAX_RETRIES } from "../src/timing.ts";
import { startClient } from "./test-client.ts";

const MINUTE_MS = 60_000;
let server;
let id;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(() => server.destroy());
beforeEach(async () => {
  id = await server.create();
});

const write = (...ops) => server.write(id, ...ops);
const stored = async () => texts(await server.messages(id));
const ofType = (frames, type) => frames.filter((frame) => frame.type === type);
const dispositions = (proxy) => ofType(proxy.fromServer, "subscribed").map(({ disposition }) => disposition);
const messageReads = (proxy) => proxy.requests.filter((line) => line.includes("/messages")).length;
const dropChanges = (frame) => (frame.type === "changes" ? null : frame);

async function liveView() {
  const device = await startClient(server);
  const view = device.view(id);
  await view.untilPhase("live");
  return { ...device, ...view };
}

describe("after a dropped link", () => {
  test("three reconnects in one answer give all its text, once, with no read", async () => {
    await write(begin("m"));
    const { proxy, sync, goOffline, comeBack, untilShown } = await liveView();
    let text = "";
    for (const round of ["1", "2", "3"]) {
      await write(append("m", `${round}a `));
      await goOffline();
      await write(append("m", `${round}b `));
      comeBack();
      text += `${round}a ${round}b `;
      await untilShown([text]);
    }
    expect(dispositions(proxy)).toEqual(["fresh", "replay", "replay", "replay"]);
    expect([messageReads(proxy), ofType(proxy.fromServer, "error")]).toEqual([1, []]);
    expect(sync.status.receipt).toEqual({ added: 0, changed: 1, removed: 0, turnsEnded: 0, partial: false });
  });

  test("before the first change ever, it recovers like any other", async () => {
    const { proxy, goOffline, comeBack, untilShown } = await liveView();
    await goOffline();
    await write(put("m", "first"));
    comeBack();
    await untilShown(["first"]);
    expect(dispositions(proxy)).toEqual(["fresh", "replay"]);
  });

  test("after an idle hour, an unchanged conversation costs no message read", async () => {
    await write(put("m", "idle"));
    const { proxy, clock, heartbeat, goOffline, comeBack, untilShown } = await liveView();
    for (let step = 1; step <= 12; step++) {
      clock.jump(5 * MINUTE_MS);
      await server.advanceClock(5 * MINUTE_MS);
      await heartbeat();
      await expect.poll(() => ofType(proxy.fromServer, "acked").length).toBeGreaterThanOrEqual(step);
      await heartbeat();
    }
    await goOffline();
    comeBack();
    await untilShown(["idle"]);
    expect([dispositions(proxy), messageReads(proxy)]).toEqual([["fresh", "replay"], 1]);
  });

  test("a sleep past the life of every grant ends in one fresh subscription, which brings only what has changed", async () => {
    await write(...numbered(130), turn("t", "running"));
    const { proxy, clock, client, sync, untilShown } = await liveView();
    await sync.loadOlder();
    proxy.stall();
    await write(edit("m40", { text: "edited" }), remove("m41"), edit("m1", { text: "not loaded" }));
    await write(put("new", "new"), turn("t", "completed"));
    await server.advanceClock(60 * MINUTE_MS);
    clock.jump(60 * MINUTE_MS);
    client.connection.wake();
    clock.advance(1999);

    await untilShown((await stored()).slice(30));
    expect(proxy.requests.filter((line) => line.includes("/messages"))).toHaveLength(2);
    expect(dispositions(proxy)).toEqual(["fresh", "fresh"]);
    expect(sync.status.receipt).toEqual({ added: 1, changed: 1, removed: 1, turnsEnded: 1, partial: false });
  });

  test.each([
    ["at the end gets the newest page", false, "message 1000"],
    ["who has scrolled away keeps their rows", true, "first"],
  ])("when too much has come to read it all, a reader %s", async (_, keepPlace, last) => {
    await write(put("first", "first"));
    const { proxy, sync, shown, goOffline, comeBack, untilPhase } = await liveView();
    sync.keepPlace = keepPlace;
    await goOffline();
    await write(...Array.from({ length: 200 }, (_, n) => put(`filler${n}`, "")));
    await write(...numbered(MAX_BACKFILL_ROWS));
    await server.advanceClock(11 * MINUTE_MS);
    comeBack();
    await untilPhase("live");
    expect([shown().at(-1), sync.snapshot.messages.hasNewer, sync.status.receipt.partial]).toEqual([
      last,
      keepPlace,
      true,
    ]);
    expect(messageReads(proxy)).toBeLessThanOrEqual(3);
  });

  test("a replay is not live until it has reached the watermark", async () => {
    const { proxy, sync, goOffline, comeBack, heartbeat } = await liveView();
    await goOffline();
    await write(put("m", "missed"));
    comeBack();
    proxy.tamper = dropChanges;
    await expect.poll(() => ofType(proxy.fromServer, "changes")).toHaveLength(1);
    await heartbeat();
    expect(sync.status.phase).toBe("catching-up");
  });

  test("a frame that stops short of the head does not make it live", async () => {
    const { proxy, sync, shown } = await liveView();
    proxy.tamper = (frame) => (frame.type === "changes" ? { ...frame, head: frame.to + 1 } : frame);
    await write(put("m", "not the last"));
    await expect.poll(shown).toEqual(["not the last"]);
    expect(sync.status.phase).toBe("catching-up");
  });

  test("a generation that never committed does not resume", async () => {
    const { proxy, view, goOffline, comeBack } = await startClient(server);
    const held = proxy.hold(/messages/);
    const { untilShown } = view(id);
    await held.answered;
    await goOffline();
    await write(put("m", "later"));
    comeBack();
    await untilShown(["later"]);
    expect(dispositions(proxy)).toEqual(["fresh", "fresh"]);
  });
});

describe("while the socket stays open", () => {
  test("a lost last frame is revealed by the heartbeat", async () => {
    await write(begin("m"));
    const { proxy, sync, heartbeat, untilShown } = await liveView();
    proxy.tamper = dropChanges;
    await write(append("m", "the end"), finish("m"));
    await heartbeat();
    expect(sync.status.phase).toBe("catching-up");
    await heartbeat();
    await untilShown(["the end"]);
    expect([sync.snapshot.messages.rows[0].status, proxy.socketsOpened]).toEqual(["complete", 1]);
  });

  const inChanges = (alter) => (frame) => (frame.type === "changes" ? alter(frame) : frame);
  const inAppend = (fields) => inChanges((frame) => ({ ...frame, changes: [{ ...frame.changes[0], ...fields }] }));
  const refusal = { code: "invalid_query", message: "No.", retryable: false };
  const inAcked = (alter) => (frame) => (frame.type === "acked" ? alter(frame) : frame);
  test.each([
    ["a gap", inChanges((frame) => ({ ...frame, from: frame.from + 1 }))],
    ["an append that does not fit", inAppend({ offset: 9 })],
    ["a malformed change", inAppend({ text: 7 })],
    ["a malformed change that claims to be ignorable", inAppend({ text: 7, ignorable: true })],
    ["a change of an unknown type", inAppend({ type: "message.glow" })],
    ["a refused ACK", inAcked(({ sub }) => ({ type: "error", sub, error: refusal }))],
    ["a head below the applied position", inAcked(({ sub }) => ({ type: "heads", heads: { [sub]: 0 } }))],
    ["a heartbeat that lacks the subscription", inAcked(() => ({ type: "heads", heads: {} }))],
  ])("%s starts a recovery", async (_, tamper) => {
    await write(begin("m"));
    const { proxy, untilShown } = await liveView();
    proxy.tamper = tamper;
    await write(append("m", "text"));
    await expect.poll(() => dispositions(proxy)).toEqual(["fresh", "fresh"]);
    await untilShown(["text"]);
    expect(proxy.socketsOpened).toBe(1);
  });

  test("an ignorable change of an unknown type is skipped", async () => {
    const { proxy, untilShown } = await liveView();
    proxy.tamper = inChanges((frame) => ({ ...frame, changes: [{ type: "new", ignorable: true }, ...frame.changes] }));
    await write(put("m", "text"));
    await untilShown(["text"]);
    expect(dispositions(proxy)).toEqual(["fresh"]);
  });
});

describe("the barrier", () => {
  test("buffers frames, unacknowledged, until messages and turns have both been read", async () => {
    await write(begin("m"), put("gone", "gone"));
    const { proxy, view, heartbeat } = await startClient(server);
    const [messages, turns] = [proxy.hold(/messages/), proxy.hold(/turns/)];
    const { sync, untilShown } = view(id);
    await Promise.all([messages.answered, turns.answered]);
    await write(append("m", "meanwhile"), remove("gone"), turn("t", "running"));
    messages.release();
    await heartbeat();
    expect([sync.status.phase, sync.snapshot, ofType(proxy.fromClient, "ack")]).toEqual(["catching-up", undefined, []]);

    turns.release();
    await untilShown(["meanwhile"]);
    expect(sync.snapshot.turns.rows).toMatchObject([{ id: "t" }]);
  });

  test("discards a slow snapshot from an older generation", async () => {
    await write(put("m", "old"));
    const { proxy, client, view } = await startClient(server);
    const slow = proxy.hold(/messages/);
    const { sync, untilShown } = view(id);
    await slow.answered;
    proxy.tamper = (frame) => (frame.type === "changes" ? { ...frame, from: 99 } : frame);
    await write(edit("m", { text: "new" }));
    await untilShown(["new"]);
    const committed = sync.snapshot;
    slow.release();
    await client.api.call("getSession", {});
    expect(sync.snapshot).toBe(committed);
  });

  test("gives an older page the changes that arrived while it was in flight", async () => {
    await write(begin("first"), ...numbered(60));
    const { proxy, sync, heartbeat, untilShown } = await liveView();
    const page = proxy.hold(/messages.*before/);
    const loading = Promise.all([sync.loadOlder(), sync.loadOlder()]);
    await page.answered;
    await write(
      append("first", "grown"),
      edit("m1", { text: "edited" }),
      remove("m2"),
      edit("m60", { text: "newest" }),
    );
    await heartbeat();
    page.release();
    await loading;
    await untilShown(await stored());
    expect([messageReads(proxy), dispositions(proxy)]).toEqual([2, ["fresh"]]);
  });

  test("reveals an old message without reading all that follows, and pages forward until it is whole again", async () => {
    await write(...numbered(200));
    const { proxy, sync, shown, heartbeat, untilShown } = await liveView();
    expect([await sync.reveal("missing"), await sync.reveal("m10")]).toEqual([false, true]);
    await write(edit("m10", { text: "edited" }), begin("streaming"));
    await untilShown((await stored()).slice(0, 34));

    for (let page = 0; page < 3; page++) await sync.loadNewer();
    const last = proxy.hold(/after/);
    const loading = sync.loadNewer();
    await last.answered;
    await write(append("streaming", "meanwhile"), put("new", "new"));
    await heartbeat();
    last.release();
    await loading;
    expect([shown(), sync.snapshot.messages.hasNewer]).toEqual([await stored(), false]);
  });

  test("a jump outlasts a recovery that overtakes it, brings its turns, and gives up offline", async () => {
    const turns = Array.from({ length: 200 }, (_, n) => turn(`t${n}`, "failed"));
    await write(...turns, put("old", "old", { turnId: "t0" }), ...numbered(200));
    const { proxy, sync, goOffline } = await liveView();
    const overtaken = proxy.hold(/around/);
    const revealing = sync.reveal("old");
    await overtaken.answered;
    proxy.tamper = (frame) => (frame.type === "changes" ? { ...frame, from: 9999 } : frame);
    await write(put("new", "new"));
    expect([await revealing, sync.snapshot.turns.rows[0].id]).toEqual([true, "t0"]);
    await goOffline();
    expect(await sync.reveal("new")).toBe(false);
  });

  test("never shows a failed read as live: it keeps the rows, retries a few times, then waits for Retry", async () => {
    await write(put("m", "old"));
    const { proxy, clock, sync, shown, untilShown } = await liveView();
    const phases = new Set();
    sync.changed.add(() => phases.add(sync.status.phase));
    proxy.failing = /turns/;
    proxy.tamper = (frame) => (frame.type === "changes" ? { ...frame, from: 99 } : frame);
    await write(edit("m", { text: "new" }));
    for (let retry = 0; retry < MAX_RETRIES; retry++) {
      await expect.poll(() => sync.status.error).not.toBeNull();
      clock.advance(clock.pending[0]);
    }
    await expect.poll(() => sync.status.phase).toBe("failed");
    expect([[...phases], shown()]).toEqual([["catching-up", "failed"], ["old"]]);

    proxy.restore();
    sync.retry();
    await untilShown(["new"]);
  });

  test("with no view mounted, marks the conversation dirty and hydrates at the next mount", async () => {
    const { proxy, view, unmount } = await liveView();
    unmount();
    proxy.tamper = (frame) => (frame.type === "changes" ? { ...frame, from: 99 } : frame);
    await write(put("m", "unseen"));
    await expect.poll(() => ofType(proxy.fromClient, "unsubscribe")).toHaveLength(1);
    expect([dispositions(proxy), messageReads(proxy)]).toEqual([["fresh"], 1]);
    await view(id).untilShown(["unseen"]);
  });

  test("removal is final, and cancels a read in flight", async () => {
    await write(put("m", "late"));
    const { proxy, client, view, goOffline, comeBack, untilConnection } = await startClient(server);
    const slow = proxy.hold(/messages/);
    const { sync, untilPhase } = view(id);
    await slow.answered;
    await server.api("DELETE", `/conversations/${id}`);
    await untilPhase("removed");
    slow.release();
    await goOffline();
    comeBack();
    await untilConnection("online");
    await client.api.call("getSession", {});
    expect([sync.status.phase, sync.snapshot]).toEqual(["removed", undefined]);
    expect(ofType(proxy.fromClient, "subscribe")).toHaveLength(1);
  });
});

test("a refused credential is told from a dead network", async () => {
  const { untilConnection, clock } = await startClient(server, { token: "wrong" });
  await untilConnection("signed-out");
  expect(clock.pending).toEqual([]);
});
