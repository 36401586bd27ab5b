import { createDatabase, put, TestServer, turn } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { follow } from "../src/index.ts";
import { startClient } from "./test-client.ts";

let server;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(() => server.destroy());

async function following(route, input, { token, ...options } = {}) {
  const device = await startClient(server, { token });
  const seen = { reply: undefined, failures: 0 };
  const onReply = (reply) => Object.assign(seen, { reply });
  follow(device.client.connection, { route, input, onReply, onFailure: () => seen.failures++, ...options });
  const patches = () => device.proxy.fromServer.filter(({ type }) => type === "followed");
  return { ...device, seen, patches };
}

async function startList(title, count) {
  const ids = [];
  while (ids.length < count) ids.unshift(await server.create({ title }));
  const read = () => server.api("GET", `/conversations?title=${title}`);
  const list = await following("listConversations", { title }, { held: await read() });
  const untilCurrent = async () => expect.poll(() => list.seen.reply).toEqual(await read());
  await untilCurrent();
  return { ...list, ids, untilCurrent };
}

test("a list is sent only what has changed, on this socket and on the next", async () => {
  const { ids, patches, untilCurrent, goOffline, comeBack } = await startList("heron", 3);
  await server.api("PATCH", `/conversations/${ids[1]}`, { title: "heron 2" });
  await untilCurrent();
  await goOffline();
  await server.api("DELETE", `/conversations/${ids[0]}`);
  comeBack();
  await untilCurrent();
  expect(patches().map(({ rows }) => rows)).toEqual([undefined, [0, [1, { title: "heron 2", head: 1 }], 2], [1, 2]]);
});

test("once a list is busy its counts wait, but a turn that starts does not, and all arrives in the end", async () => {
  const { ids, seen, untilCurrent } = await startList("egret", 50);
  const counts = () => seen.reply.conversations.map(({ messageCount }) => messageCount);
  const writeAll = (n) => Promise.all(ids.map((id) => server.write(id, put(`m${n}`, ""))));
  // Each round is news, since its turn starts or ends, and together they use up the allowance.
  for (const status of ["running", "completed", "running", "completed"]) {
    await Promise.all(ids.map((id) => server.write(id, turn("t", status), put("m", ""))));
    await expect
      .poll(() => seen.reply.conversations.every(({ running }) => running === (status === "running")))
      .toBe(true);
  }
  await writeAll(2);
  await server.write(ids[7], turn("t2", "running"));
  await expect.poll(() => seen.reply.conversations[0]).toMatchObject({ id: ids[7], running: true });
  expect(counts().slice(1)).toEqual(Array(49).fill(1));

  await server.advanceClock(60_000);
  await writeAll(3);
  await untilCurrent();
});

test("a list longer than a page is followed whole", async () => {
  await Promise.all(Array.from({ length: 205 }, () => server.create({ title: "ibis" })));
  const { seen } = await following("listConversations", { title: "ibis" }, { rows: 203 });
  await expect.poll(() => seen.reply?.conversations.length).toBe(203);
  expect((await server.api("GET", `/conversations?title=ibis&cursor=${seen.reply.cursor}`)).conversations).toHaveLength(
    2,
  );
});

test("a follower is refused whatever HTTP would refuse it, and any route that is not a followed read", async () => {
  const id = await server.create();
  const guest = await server.api("POST", "/users", { name: "Guest" });
  const scoped = await server.api("POST", `/conversations/${id}/tokens`, {});
  for (const [route, input, token] of [
    ["listHosts", {}, guest.token],
    ["getReach", { conversationId: id }, guest.token],
    ["listConversations", {}, scoped.token],
    ["deleteConversation", { conversationId: id }, undefined],
  ]) {
    const { seen } = await following(route, input, { token });
    await expect.poll(() => seen).toEqual({ reply: undefined, failures: 1 });
  }
});
