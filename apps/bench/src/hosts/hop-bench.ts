import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Change, Op, PaneFrame } from "@rejoin/protocol";
import { append, begin, Inbox, replay, type TestServer, TestSocket } from "@rejoin/testing";
import { WebSocket } from "ws";
import { median, percentile, timed } from "../measure.ts";
import type { Report } from "../report.ts";
import { openPane, withRig } from "./rig.ts";

const WARM_UP = 100;
const SAMPLES = 300;
/** Long enough that no write waits for the one before it. */
const GAP_MS = 50;

export function benchHop(report: Report): Promise<void> {
  return withRig(async ({ server, beginTurn }) => {
    const { conversationId, agent } = await beginTurn();
    const directId = await server.create();
    const writer = await openSocket(server);
    let n = 0;
    const write = (op: Op): void =>
      writer.send({ type: "write", id: `${++n}`, conversationId: directId, ops: [op], producer: { id: "bench", n } });
    const [untilSaid, untilWritten] = await Promise.all([follow(server, conversationId), follow(server, directId)]);
    write(begin("answer"));

    const [throughHost = [], direct = []] = await inTurn([
      (nth) => untilSaid(`${nth},`, agent.say),
      (nth) => untilWritten(`${nth},`, (text) => write(append("answer", text))),
    ]);
    agent.finish();
    report.figure("A token from an agent to a reader, p50", median(throughHost), "ms");
    report.figure("A token written straight to the server, p50", median(direct), "ms");
    report.figure("What the hop adds, at most", median(throughHost) - median(direct), "ms", { under: 5 });

    const echoes = await timeEchoes(server, await openPane(server, conversationId));
    report.figure("A key's whole echo, p50", median(echoes), "ms", { under: 10 });
    report.figure("A key's whole echo, p99", percentile(echoes, 0.99), "ms");
  });
}

/** Times each task by turns, so that a drift in the machine's speed falls on all alike. */
async function inTurn(tasks: ((nth: number) => Promise<unknown>)[]): Promise<number[][]> {
  const times = tasks.map((): number[] => []);
  for (let nth = 0; nth < WARM_UP + SAMPLES; nth++) {
    for (const [at, task] of tasks.entries()) {
      await sleep(GAP_MS);
      times[at]?.push(await timed(() => task(nth)));
    }
  }
  return times.map((all) => all.slice(WARM_UP));
}

function openSocket({ url, token }: TestServer): Promise<TestSocket> {
  return TestSocket.open(url, { authorization: `Bearer ${token}` });
}

type UntilRead = (token: string, send: (token: string) => unknown) => Promise<void>;

/** What it gives sends a token, and resolves once a reader of that conversation has it. */
async function follow(server: TestServer, conversationId: string): Promise<UntilRead> {
  const socket = await openSocket(server);
  assert.equal((await socket.subscribe(conversationId, { sub: "reader" })).type, "subscribed");
  const texts = new Map<string, string>();
  let sent = "";
  return async (token, send) => {
    sent += token;
    send(token);
    // All of these together fit in a reader's window, so none is acknowledged.
    while (![...texts.values()].includes(sent))
      replay((await socket.take("reader", "changes")).changes as Change[], texts);
  };
}

/** From a viewer's socket to the pane's shell and back. */
async function timeEchoes({ url, token }: TestServer, paneId: string): Promise<number[]> {
  const headers = { authorization: `Bearer ${token}` };
  const frames = new Inbox<PaneFrame>();
  const socket = new WebSocket(`${url.replace("http", "ws")}/ws/panes/${paneId}`, { headers });
  socket.on("message", (data) => frames.push(JSON.parse(String(data))));
  await once(socket, "open");
  await frames.take(({ type }) => type === "screen");
  const type = (nth: number): Promise<PaneFrame> => {
    const key = `${nth % 10}`;
    frames.items.length = 0;
    socket.send(JSON.stringify({ type: "input", data: key }));
    return frames.take((frame) => frame.type === "output" && frame.data.includes(key));
  };
  const [times = []] = await inTurn([type]);
  socket.terminate();
  return times;
}
