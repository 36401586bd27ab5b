import { once } from "node:events";
import { request } from "node:http";
import { MAX_ATTACHMENT_BYTES } from "@rejoin/protocol";
import { createDatabase, Inbox, MockModel, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startClient } from "./test-client.ts";

let server;
let model;
let conversationId;
beforeAll(async () => {
  model = await MockModel.start();
  server = await TestServer.start({ ...model.env, REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(async () => {
  await server.destroy();
  model.close();
});
beforeEach(async () => {
  conversationId = await server.create({ agent: "model" });
});

const SIZE = 400_000;
const attachments = ["a", "b"].map((id) => ({ id, name: `${id} & co?.txt`, mediaType: "text/plain", size: SIZE }));
const readAttachment = async ({ id }) => new Blob([id.repeat(SIZE)]);
const untilStates = ({ outbox }, ...states) =>
  expect.poll(() => outbox.entries.map(({ state }) => state)).toEqual(states);

async function start(options) {
  const started = await startClient(server, { readAttachment, ...options });
  await started.untilConnection("online");
  return started;
}

test("after a lost reply only that upload is made again, and the prompt is sent once", async () => {
  const { client, proxy } = await start();
  proxy.losingReplies = /attachments\/b/;
  await client.outbox.add({ conversationId, text: "", attachments });
  await expect.poll(() => client.outbox.entries[0].error).toBeDefined();
  proxy.restore();
  await client.outbox.resume();
  await untilStates(client, "accepted");
  expect(proxy.requests.flatMap((line) => /attachments\/(\w)/.exec(line)?.[1] ?? [])).toEqual(["a", "b", "b"]);
  expect(await server.messages(conversationId)).toMatchObject([{ data: { attachments } }]);
});

test("a slow upload outlasts a small request's patience, and ends when its prompt is taken back", async () => {
  const uploads = new Inbox();
  const stall = ({ signal }) =>
    new Promise((_, reject) => {
      uploads.push(signal);
      signal.addEventListener("abort", reject);
    });
  const { client, clock } = await start({
    fetch: (url, init) => (init.method === "PUT" ? stall(init) : fetch(url, init)),
  });
  await client.outbox.add({ conversationId, text: "slow", attachments });
  await client.outbox.add({ conversationId, text: "next" });
  const signal = await uploads.take();
  expect(Math.max(...clock.pending)).toBe(40_000);

  const restored = [];
  await client.outbox.edit(client.outbox.entries[0].id, (...content) => restored.push(...content));
  expect([signal.aborted, restored]).toEqual([true, ["slow", attachments]]);
  await client.outbox.discard(client.outbox.entries[0].id);
  await untilStates(client, "accepted");
  expect(await server.messages(conversationId)).toMatchObject([{ text: "next" }]);
});

test("a proxy's 413 names the file, and the prompt is kept for another try", async () => {
  let isRefusing = true;
  const { client } = await start({
    fetch: async (url, init) =>
      isRefusing && init.method === "PUT" ? new Response("", { status: 413 }) : fetch(url, init),
  });
  await client.outbox.add({ conversationId, text: "big", attachments });
  await untilStates(client, "rejected");
  const [{ id, error, mayHaveArrived }] = client.outbox.entries;
  expect(error.message).toBe('"a & co?.txt" could not be uploaded. It is too large for a proxy on the way.');
  expect(mayHaveArrived).toBe(false);
  isRefusing = false;
  await client.outbox.retry(id);
  await untilStates(client, "accepted");
});

test("an upload that the server is too busy for is tried again, and one that is over the quota is kept", async () => {
  const size = 2 * 1024 * 1024;
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  await server.api("PUT", `/conversations/${conversationId}/members/${user.id}`, { access: "write" });
  await server.api("PUT", `/users/${user.id}/quota`, { limitBytes: 1.5 * size });
  const url = `${server.url}/api/v1/conversations/${conversationId}/attachments/x?name=x`;
  const headers = { authorization: `Bearer ${token}`, "content-length": MAX_ATTACHMENT_BYTES };
  const stalled = [1, 2, 3].map(() => request(url, { method: "PUT", headers, agent: false }).on("error", () => {}));
  for (const asked of stalled) asked.flushHeaders();
  // The third is refused once the other two have all the room.
  await Promise.any(stalled.map((asked) => once(asked, "response")));

  const { client, clock } = await start({ token, readAttachment: async ({ id }) => new Blob([id.repeat(size)]) });
  const send = (id) =>
    client.outbox.add({ conversationId, text: id, attachments: [{ id, name: id, mediaType: "image/png", size }] });
  await send("a");
  await expect.poll(() => client.outbox.entries[0]).toMatchObject({ state: "waiting", error: { retryable: true } });
  for (const asked of stalled) asked.destroy();
  await expect
    .poll(() => {
      clock.advance(100);
      return client.outbox.entries[0].state;
    })
    .toBe("accepted");

  await send("b");
  await untilStates(client, "accepted", "rejected");
  expect(client.outbox.entries[1]).toMatchObject({ text: "b", error: { reason: "quota" } });
});
