import { edit, numbered, put, remove, TestServer, texts } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { copyOf } from "../src/index.ts";
import { startClient } from "./test-client.ts";

let server;
beforeAll(async () => {
  server = await TestServer.start();
});
afterAll(() => server.destroy());

async function copyWith(...ops) {
  const id = await server.create();
  await server.write(id, ...ops);
  const view = (await startClient(server)).view(id);
  await view.untilPhase("live");
  await view.sync.loadOlder();
  return { id, view, copy: structuredClone(copyOf(view.sync.snapshot)) };
}

test("a copy is shown as stale, and is then replaced through the barrier", async () => {
  const { id, copy } = await copyWith(...numbered(3));
  await server.write(id, remove("m1"), edit("m2", { text: "edited" }), put("m4", "new"));
  const later = await startClient(server);
  await later.goOffline();
  const { sync, shown, untilShown } = later.view(id);
  expect(sync.showCopy(copy)).toBe(true);
  expect([sync.status.phase, shown()]).toEqual(["offline", ["message 1", "message 2", "message 3"]]);

  later.comeBack();
  await untilShown(["edited", "message 3", "new"]);
  expect(later.proxy.fromClient.find(({ type }) => type === "subscribe")).not.toHaveProperty("resumeGrant");
  expect(sync.status.receipt).toMatchObject({ added: 1, changed: 1, removed: 1 });
});

test.each([
  ["a few messages behind asks only for those", 3, 0],
  ["far behind gives way to the newest page", 300, 1],
])("a copy with its position that is %s", async (_, missed, reads) => {
  const { id, view } = await copyWith(put("a", "old"), put("b", "gone"));
  const copy = structuredClone(copyOf(view.sync.snapshot, view.sync.position));
  await server.write(id, edit("a", { text: "edited" }), remove("b"), ...numbered(missed));
  const later = await startClient(server, { loadCopy: async () => copy });
  const { sync, untilShown } = later.view(id);
  await untilShown(texts(await server.messages(id)).slice(-50));
  expect(later.proxy.requests.filter((line) => line.includes("/messages"))).toHaveLength(reads);
  expect(sync.status.receipt).toBeNull();
});

test("a copy's position lets nobody in", async () => {
  const { id, view } = await copyWith(put("a", "private"));
  const copy = copyOf(view.sync.snapshot, view.sync.position);
  const { token } = await server.api("POST", "/users", { name: "Stranger" });
  const { sync, untilPhase } = (await startClient(server, { token, loadCopy: async () => copy })).view(id);
  await untilPhase("removed");
  expect(sync.snapshot).toBeUndefined();
});

test("a copy never replaces what was read, and one that is damaged or another conversation's is not shown", async () => {
  const { id, view, copy } = await copyWith(put("m", "old"));
  await server.write(id, edit("m", { text: "new" }));
  await view.untilShown(["new"]);
  expect([view.sync.showCopy(copy), view.shown()]).toEqual([false, ["new"]]);

  const { client } = await startClient(server);
  expect(client.conversation(id).showCopy({ ...copy, messages: [{ id: "m" }] })).toBe(false);
  expect(client.conversation("other").showCopy(copy)).toBe(false);
});

test("a copy holds the newest messages, within a size", async () => {
  const many = await copyWith(...numbered(80));
  expect([many.copy.messages.length, many.copy.messages.at(-1).id]).toEqual([50, "m80"]);
  const large = await copyWith(...["a", "b", "c"].map((id) => put(id, "x".repeat(600_000))));
  expect(large.copy.messages.map(({ id }) => id)).toEqual(["b", "c"]);
});
