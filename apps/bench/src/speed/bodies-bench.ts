import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { put, type TestServer } from "@rejoin/testing";
import { WebSocket } from "ws";
import { mebibytesOf, sampleDuring, timed } from "../measure.ts";
import { Prose } from "../prose.ts";
import type { Report } from "../report.ts";
import type { Settings } from "./settings.ts";
import { withEachRejoin } from "./systems/rejoin-server.ts";

const MIB = 1024 * 1024;
const SENDERS = 50;
const BODY_BYTES = 15 * MIB;
/** As `Retry-After` asks. */
const RETRY_MS = 1000;
const SAMPLE_MS = 20;

interface Sender {
  url: string;
  headers: Record<string, string>;
  conversationId: string;
}

/** Sends one body, and says whether it was stored. */
type Send = (sender: Sender, body: Buffer) => Promise<boolean>;

const WAYS: Record<string, Send> = {
  declared: (sender, body) => post(sender, "POST", "writes", body, { "Content-Length": `${body.length}` }),
  chunked: (sender, body) => post(sender, "POST", "writes", body, { "Transfer-Encoding": "chunked" }),
  // Each is another file, since the same bytes are stored only once.
  attachments: (sender, body) =>
    post(sender, "PUT", "attachments/a?name=a", body.subarray(Number(sender.conversationId))),
  frames: sendFrame,
};

interface Outcome {
  growthMib: number;
  slowestMs: number;
  stored: number;
}

export async function benchBodies(report: Report, settings: Settings): Promise<void> {
  const body = makeBody();
  for (const [way, send] of Object.entries(WAYS)) {
    await withEachRejoin(settings, async (name, { process: server }) => {
      const flood = await prepare(server, (sender) => send(sender, body));
      const show = (load: string, { growthMib, slowestMs, stored }: Outcome, isJudged: boolean): void => {
        report.figureOf(name, `${load}: growth`, growthMib, "MiB", isJudged ? { atMost: 300 } : undefined);
        report.figureOf(name, `${load}: slowest write`, slowestMs, "ms", isJudged ? { under: 250 } : undefined);
        report.figureOf(name, `${load}: stored`, stored, "bodies", isJudged ? { atLeast: 1 } : undefined);
      };
      show(way, await flood(0), name === "rejoin");
      show(`${way}, resent`, await flood(settings.seconds * 1000), false);
    });
  }
}

/**
 * Gives a function that floods the server. A guest sends every body that is not stored yet, all at once, and for
 * `resendMs` sends each refused body again. The owner writes meanwhile. The flood ends once the bodies are indexed.
 */
async function prepare(
  server: TestServer,
  send: (sender: Sender) => Promise<boolean>,
): Promise<(resendMs: number) => Promise<Outcome>> {
  const headers = { Authorization: `Bearer ${(await server.api("POST", "/users", { name: "Guest" })).token}` };
  const unsent = new Set<Sender>(
    Array.from({ length: SENDERS }, (_, nth) => ({ url: server.url, headers, conversationId: `${nth}` })),
  );
  for (const { conversationId: id } of unsent) await server.request("POST", "/conversations", { id }, headers);
  const ownId = await server.create();
  let count = 0;
  const write = (): Promise<number> => timed(() => server.write(ownId, put(`m${count++}`, "A line of the owner's.")));
  await write();
  const before = await mebibytesOf(server.pid);

  const sendUntil = async (sender: Sender, endAt: number): Promise<void> => {
    if (await send(sender)) return void unsent.delete(sender);
    if (performance.now() < endAt) await sleep(RETRY_MS * (1 + Math.random()));
    if (performance.now() < endAt) await sendUntil(sender, endAt);
  };
  const untilIndexed = async (): Promise<void> => {
    while ((await server.request("GET", "/search?q=unsaid", undefined, headers)).body.unindexed > 0) await sleep(250);
  };
  return async (resendMs) => {
    const [endAt, waiting] = [performance.now() + resendMs, unsent.size];
    const sending = Promise.all([...unsent].map((sender) => sendUntil(sender, endAt))).then(untilIndexed);
    const [memory, writes] = await Promise.all([
      sampleDuring(sending, SAMPLE_MS, () => mebibytesOf(server.pid)),
      sampleDuring(sending, SAMPLE_MS, write),
    ]);
    const growthMib = Math.max(...memory) - before;
    return { growthMib, slowestMs: Math.max(...writes), stored: waiting - unsent.size };
  };
}

/** A write that the server accepts, which costs it more than one that it can throw away. */
function makeBody(): Buffer {
  const prose = new Prose(1);
  const texts = ["a", "b"].map((id) => {
    const paragraphs: string[] = [];
    for (let bytes = 0; bytes < BODY_BYTES / 2; bytes += Buffer.byteLength(paragraphs.at(-1) as string)) {
      paragraphs.push(prose.sentences(1000));
    }
    return put(id, paragraphs.join(""));
  });
  return Buffer.from(JSON.stringify({ ops: texts }));
}

function post(sender: Sender, method: string, path: string, body: Buffer, more = {}): Promise<boolean> {
  const url = `${sender.url}/api/v1/conversations/${sender.conversationId}/${path}`;
  return new Promise((resolve) => {
    const asked = request(url, { method, headers: { ...sender.headers, ...more }, agent: false }, ({ statusCode }) => {
      resolve(statusCode === 200);
      asked.destroy();
    });
    asked.on("error", () => resolve(false)).end(body);
  });
}

function sendFrame({ url, headers, conversationId }: Sender, body: Buffer): Promise<boolean> {
  // With a mask of zeros the body is not copied, which would hold up this process and be taken for the server's delay.
  const socket = new WebSocket(`${url.replace("http", "ws")}/ws`, { headers, generateMask: (mask) => mask.fill(0) });
  return new Promise<boolean>((resolve) => {
    socket.on("open", () => {
      socket.send(`{"type":"write","id":"w","conversationId":"${conversationId}",`, { fin: false });
      socket.send(body.subarray(1));
    });
    socket.on("message", (data) => {
      const { id, type } = JSON.parse(String(data));
      if (id === "w") resolve(type === "written");
    });
    socket.on("error", () => resolve(false)).on("close", () => resolve(false));
  }).finally(() => socket.terminate());
}
