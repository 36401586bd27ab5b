import { once } from "node:events";
import { createServer } from "node:net";
import { CLOSE_UNAUTHENTICATED, HEARTBEAT_MS } from "@rejoin/protocol";
import { Inbox, listenOnLoopback, ManualClock } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { Connection } from "../src/connection.ts";

const HEARTBEAT = { type: "heads", heads: {} };

/** A socket whose every event is the test's to fire, which is how sleeps and slow links are acted out in no time. */
class ScriptedSocket extends EventTarget {
  sent = [];
  closed = false;
  send = (text) => this.sent.push(JSON.parse(text));
  close() {
    this.closed = true;
  }
  accept = () => this.dispatchEvent(new Event("open"));
  say = (frame) => this.dispatchEvent(new MessageEvent("message", { data: JSON.stringify(frame) }));
  drop = (code = 1006) => this.dispatchEvent(Object.assign(new Event("close"), { code }));
}

function connect({ random = () => 0.5, open = () => new ScriptedSocket(), dialsOnWake = false } = {}) {
  const clock = new ManualClock();
  const sockets = [];
  const frames = [];
  const openSocket = () => sockets[sockets.push(open()) - 1];
  const connection = new Connection({ clock, random, openSocket, dialsOnWake, watchWakes: () => () => {} }, "", []);
  connection.frames.add((frame) => frames.push(frame));
  connection.start();
  return { clock, connection, sockets, frames };
}

test("a silent socket is replaced within two seconds of a wake, and what it says later is ignored", () => {
  const { clock, connection, sockets, frames } = connect();
  sockets[0].accept();
  connection.wake();
  expect([connection.status, sockets[0].sent]).toEqual(["connecting", [{ type: "ping" }]]);
  clock.advance(1000);
  connection.wake();
  clock.advance(900);
  sockets[1].accept();

  sockets[0].say(HEARTBEAT);
  sockets[0].drop(CLOSE_UNAUTHENTICATED);
  expect([connection.status, frames, sockets.map(({ closed }) => closed)]).toEqual(["online", [], [true, false]]);
});

test.each([
  ["the new one opens", (sockets) => sockets[1].accept(), [true, false]],
  ["the old one answers", (sockets) => sockets[0].say(HEARTBEAT), [false, true]],
  ["the old one closes and the new one opens", (sockets) => [sockets[0].drop(), sockets[1].accept()], [true, false]],
  [
    "the new one fails and the old one answers",
    (sockets) => [sockets[1].drop(), sockets[0].say(HEARTBEAT)],
    [false, false],
  ],
])("a wake dials beside its probe, and is online as soon as %s", (_, happen, closed) => {
  const { connection, sockets } = connect({ dialsOnWake: true });
  sockets[0].accept();
  connection.wake();
  happen(sockets);
  expect([connection.status, sockets.map((socket) => socket.closed)]).toEqual(["online", closed]);
});

test("a socket that answers the probe is kept", () => {
  const { clock, connection, sockets } = connect();
  sockets[0].accept();
  connection.wake();
  sockets[0].say(HEARTBEAT);
  clock.advance(HEARTBEAT_MS);
  expect([connection.status, sockets.length]).toEqual(["online", 1]);
});

test("an upgrade that never finishes times out, and is tried again", async () => {
  const accepted = new Inbox();
  const server = createServer((socket) => accepted.push(socket.resume().on("error", () => {})));
  const port = await listenOnLoopback(server);
  const { clock, connection } = connect({ open: () => new WebSocket(`ws://127.0.0.1:${port}`) });
  onTestFinished(() => {
    connection.stop();
    server.close();
  });
  const first = await accepted.take();
  clock.advance(10_000);
  await Promise.all([once(first, "close"), accepted.take()]);
  expect(connection.status).toBe("offline");
});

test("backoff keeps growing while the server accepts and closes at once, and resets once it is steady", () => {
  const { clock, sockets } = connect({ random: () => 1 });
  const dropAndWait = () => {
    sockets.at(-1).drop();
    const [delay] = clock.pending;
    clock.advance(delay);
    sockets.at(-1).accept();
    sockets.at(-1).say(HEARTBEAT);
    return delay;
  };
  sockets[0].accept();
  expect(Array.from({ length: 6 }, dropAndWait)).toEqual([1000, 2000, 4000, 8000, 15_000, 15_000]);
  for (let beat = 0; beat < 3; beat++) {
    clock.advance(HEARTBEAT_MS);
    sockets.at(-1).say(HEARTBEAT);
  }
  expect(dropAndWait()).toBe(1000);
});

test("clients that drop together come back at different times", () => {
  const delays = [0, 0.5, 0.99].map((roll) => {
    const { clock, sockets } = connect({ random: () => roll });
    sockets[0].drop();
    return clock.pending[0];
  });
  expect(delays).toEqual([500, 750, 995]);
});

test("a wake cuts a backoff short", () => {
  const { connection, sockets } = connect();
  sockets[0].drop();
  connection.wake();
  expect(sockets).toHaveLength(2);
});

test("a hidden tab whose timers fire once a minute is not dropped for that", () => {
  const { clock, connection, sockets } = connect();
  sockets[0].accept();
  for (let minute = 0; minute < 10; minute++) {
    clock.jump(60_000);
    clock.advance(0);
    sockets[0].say(HEARTBEAT);
  }
  expect([connection.status, sockets.length]).toEqual(["online", 1]);
});

test("an 8 MiB frame on a 2 Mbit/s link gets through", () => {
  const transferSeconds = Math.ceil((8 * 1024 * 1024 * 8) / 2_000_000);
  const { clock, sockets, frames } = connect();
  for (let attempt = 0; attempt < 4 && frames.length === 0; attempt++) {
    const socket = sockets[attempt];
    socket.accept();
    for (let second = 0; second < transferSeconds && !socket.closed; second++) clock.advance(1000);
    socket.say({ type: "changes", sub: "s", from: 0, to: 1, changes: [] });
  }
  expect(frames).toHaveLength(1);
});

test("a revoked credential ends it for good", () => {
  const { clock, connection, sockets } = connect();
  sockets[0].accept();
  sockets[0].drop(CLOSE_UNAUTHENTICATED);
  connection.wake();
  expect([connection.status, sockets.length, clock.pending]).toEqual(["signed-out", 1, []]);
});

test("tries that were refused do not put off noticing that the next socket has gone silent", () => {
  const { clock, sockets } = connect();
  while (sockets.length < 7) {
    const count = sockets.length;
    sockets.at(-1).drop();
    while (sockets.length === count) clock.advance(100);
  }
  sockets[6].accept();
  clock.advance(12_000);
  expect([sockets[6].closed, sockets.length]).toEqual([true, 8]);
});
