import { once } from "node:events";
import zlib from "node:zlib";
import { append, begin, put, replay } from "@rejoin/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { startGateway } from "./test-gateway.ts";

const LARGE = "A large frame, with 漢字 in it. ".repeat(2000);

test("a large frame is compressed, and a token's is not", async () => {
  const { id, write, connect } = await startGateway();
  const socket = await connect();
  await socket.subscribe(id, { sub: "s" });
  const chunks = [];
  socket.ws._socket.prependListener("data", (chunk) => chunks.push(Buffer.from(chunk)));

  await write(put("large", LARGE));
  expect(replay(await socket.changes("s", 0, 1)).get("large")).toBe(LARGE);
  expect(Buffer.concat(chunks.splice(0)).length).toBeLessThan(LARGE.length / 10);
  await write(begin("m"), append("m", "token"));
  await socket.changes("s", 1, 3);
  expect(String(Buffer.concat(chunks))).toContain('"text":"token"');
});

test("a close does not overtake a frame that is being compressed", async () => {
  const { id, gateway, write, connect } = await startGateway();
  const socket = await connect();
  await socket.subscribe(id, { sub: "s" });
  await write(put("large", LARGE));
  gateway.close();
  expect(await socket.closed).toBe(1001);
  expect(replay(await socket.changes("s", 0, 1)).get("large")).toBe(LARGE);
});

test("a socket keeps no zlib stream between messages, and keeps one between a message's fragments", async () => {
  const spies = [vi.spyOn(zlib, "createDeflateRaw"), vi.spyOn(zlib, "createInflateRaw")];
  onTestFinished(() => void vi.restoreAllMocks());
  const countOpen = () => spies.map(({ mock }) => mock.results.filter(({ value }) => !value.destroyed).length);
  const { id, write, connect } = await startGateway();
  const socket = await connect();
  await socket.subscribe(id, { sub: "s" });

  const text = JSON.stringify({ type: "write", id: "w", conversationId: id, ops: [put("sent", LARGE)] });
  socket.ws.send(text.slice(0, 5000), { fin: false });
  socket.ws.ping();
  await once(socket.ws, "pong");
  await write(put("between", LARGE));
  await socket.changes("s", 0, 1);
  socket.ws.send(text.slice(5000));
  expect(replay(await socket.changes("s", 1, 2)).get("sent")).toBe(LARGE);
  // Those of the client, which is in this process too.
  expect(countOpen()).toEqual([1, 1]);
});
