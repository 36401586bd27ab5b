import { createDatabase, TestServer, texts } from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { memoryStorage, startClient } from "./test-client.ts";

let server;
let conversationId;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(() => server.destroy());
beforeEach(async () => {
  conversationId = await server.create({ agent: "demo" });
});

const prompts = async (id = conversationId) => texts((await server.messages(id)).filter(({ role }) => role === "user"));
const untilStates = ({ outbox }, ...states) =>
  expect.poll(() => outbox.entries.map(({ state }) => state)).toEqual(states);

test("prompts typed offline outlive the client, and are sent once, in order", async () => {
  const outbox = memoryStorage();
  const before = await startClient(server, { outbox });
  await before.goOffline();
  for (const text of ["one", "two"]) await before.client.outbox.add({ conversationId, text });
  before.client.stop();

  // Two tabs, which both find them.
  const tabs = await Promise.all([startClient(server, { outbox }), startClient(server, { outbox })]);
  await untilStates(tabs[0].client, "accepted", "accepted");
  expect([await prompts(), await outbox.load()]).toEqual([["one", "two"], []]);
  tabs[0].view(conversationId);
  await untilStates(tabs[0].client);
});

test("a prompt whose reply is lost is sent again, and counts once", async () => {
  const { client, proxy, clock, untilConnection } = await startClient(server);
  await untilConnection("online");
  proxy.losingReplies = /prompts/;
  await client.outbox.add({ conversationId, text: "once" });
  await expect.poll(() => clock.pending[0]).toBe(500);
  proxy.restore();
  clock.advance(500);
  await untilStates(client, "accepted");
  expect(proxy.requests.filter((line) => line.includes("prompts"))).toHaveLength(2);
  expect([await prompts(), (await server.turns(conversationId)).length]).toEqual([["once"], 1]);
});

test("a first prompt creates its conversation", async () => {
  const { client } = await startClient(server);
  await client.outbox.add({ conversationId: "brand-new", text: "hello", startWith: "demo" });
  await untilStates(client, "accepted");
  expect(await prompts("brand-new")).toEqual(["hello"]);
});

test("a rejected prompt keeps its text, and holds up no other", async () => {
  const outbox = memoryStorage();
  const { client } = await startClient(server, { outbox });
  await client.outbox.add({ conversationId: "missing", text: "precious" });
  await client.outbox.add({ conversationId, text: "next" });
  await untilStates(client, "rejected", "accepted");
  expect(texts(await outbox.load())).toEqual(["precious"]);
});

test("a rejection is stored before it is shown, so that no reload sends the prompt after all", async () => {
  const storage = memoryStorage();
  const statesWhileStoring = [];
  async function put(prompt) {
    if (prompt.rejection) statesWhileStoring.push(...client.outbox.entries.map(({ state }) => state));
    await storage.put(prompt);
  }
  const { client } = await startClient(server, { outbox: { ...storage, put } });
  await client.outbox.add({ conversationId: "missing", text: "refused" });
  await untilStates(client, "rejected");
  expect(new Set(statesWhileStoring)).toEqual(new Set(["waiting"]));
});

test("a prompt that cannot be stored is not sent", async () => {
  const outbox = { ...memoryStorage(), put: () => Promise.reject(new Error("The quota is used up.")) };
  const { client } = await startClient(server, { outbox });
  await expect(client.outbox.add({ conversationId, text: "x" })).rejects.toThrow("quota");
  expect(client.outbox.entries).toEqual([]);
});
