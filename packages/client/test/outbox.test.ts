import { createDatabase, Inbox, MockModel, TestServer, texts } from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { memoryStorage, startClient } from "./test-client.ts";

let server;
let model;
let conversationId;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
  model = await MockModel.start();
  await server.api("PUT", "/settings/model", { url: model.url, model: "mock-model" });
});
afterAll(async () => {
  await server.destroy();
  model.close();
});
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
  await expect.poll(() => outbox.load()).toEqual([]);
  expect(await prompts()).toEqual(["one", "two"]);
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

test("a rejected prompt keeps its text, and holds up no other conversation", async () => {
  const outbox = memoryStorage();
  const { client } = await startClient(server, { outbox });
  await client.outbox.add({ conversationId: "missing", text: "precious" });
  await client.outbox.add({ conversationId, text: "next" });
  await untilStates(client, "accepted", "rejected");
  expect(texts(await outbox.load())).toEqual(["precious"]);
});

test("a rejection is stored before it is shown, so that no reload sends the prompt after all", async () => {
  const outbox = memoryStorage();
  const { client } = await startClient(server, { outbox });
  const storedWhenShown = new Promise((resolve) =>
    client.outbox.changed.add(() => client.outbox.entries[0]?.state === "rejected" && resolve(outbox.load())),
  );
  await client.outbox.add({ conversationId: "missing", text: "refused" });
  expect(await storedWhenShown).toMatchObject([{ rejection: { code: "not_found" } }]);
});

test("a prompt that cannot be stored is not sent", async () => {
  const outbox = { ...memoryStorage(), put: () => Promise.reject(new Error("The quota is used up.")) };
  const { client } = await startClient(server, { outbox });
  await expect(client.outbox.add({ conversationId, text: "x" })).rejects.toThrow("quota");
  expect(client.outbox.entries).toEqual([]);
});

test("a tab sends what another has stored, if that one closes first", async () => {
  const outbox = memoryStorage();
  const [closing, staying] = [await startClient(server, { outbox }), await startClient(server, { outbox })];
  await Promise.all([staying.untilConnection("online"), closing.goOffline()]);
  await closing.client.outbox.add({ conversationId, text: "left behind" });
  closing.client.stop();
  await untilStates(staying.client, "waiting");
  staying.clock.advance(5000);
  await expect.poll(prompts).toEqual(["left behind"]);
});

test("prompts that release 2f950bb put in one new chat each reach the agent that was chosen", async () => {
  const outbox = memoryStorage();
  await outbox.put({ id: "a", conversationId: "shared", text: "To the demo", startWith: "demo" });
  await outbox.put({ id: "b", conversationId: "shared", text: "To the model", startWith: "model" });
  await outbox.put({ id: "c", conversationId: "shared", text: "Again", startWith: "demo" });
  const { client, clock } = await startClient(server, { outbox });
  await expect.poll(() => prompts("shared")).toContain("Again");
  clock.advance(5000);
  await untilStates(client, "accepted", "accepted", "accepted");
  expect(await prompts("shared")).toEqual(["To the demo", "Again"]);
  expect((await server.api("GET", "/conversations?agent=model")).conversations).toMatchObject([
    { title: "To the model" },
  ]);
});

test("a new chat is placed on the host that its prompt names, and by default on the server's own", async () => {
  const { host } = await server.api("POST", "/hosts", { name: "laptop" });
  const { client } = await startClient(server);
  await client.outbox.add({ conversationId: "there", text: "hello", startWith: "demo", hostId: host.id });
  await client.outbox.add({ conversationId: "here", text: "hello", startWith: "demo" });
  await untilStates(client, "accepted", "accepted");
  const hostIdOf = async (id) => (await server.api("GET", `/conversations/${id}`)).conversation.hostId;
  const own = (await server.api("GET", "/hosts")).hosts.find(({ local }) => local);
  expect([await hostIdOf("there"), await hostIdOf("here")]).toEqual([host.id, own.id]);
});

describe("Edit", () => {
  /** Gives the text that came back. */
  async function edit({ outbox }, id = outbox.entries[0].id) {
    const restored = [];
    await outbox.edit(id, (text) => restored.push(text));
    return restored.join();
  }

  test("in one of two offline tabs leaves only the new version, in the old one's place", async () => {
    const outbox = memoryStorage();
    const tabs = [await startClient(server, { outbox }), await startClient(server, { outbox })];
    const [one, other] = tabs.map(({ client }) => client);
    for (const tab of tabs) await tab.goOffline();
    for (const text of ["old", "next"]) await one.outbox.add({ conversationId, text });
    await untilStates(other, "waiting", "waiting");
    expect(await edit(other)).toBe("old");
    await expect(edit(other, other.outbox.entries[1].id)).rejects.toThrow("that you are editing first");
    for (const tab of tabs) tab.comeBack();
    for (const tab of tabs) await tab.untilConnection("online");
    await untilStates(one, "editing", "behind");
    await other.outbox.add({ conversationId, text: "new" });
    await expect.poll(prompts).toEqual(["new", "next"]);
  });

  test("after a lost reply is refused while that is in doubt, and then says that the prompt arrived", async () => {
    const { client, proxy, untilConnection } = await startClient(server);
    await untilConnection("online");
    proxy.losingReplies = /prompts/;
    await client.outbox.add({ conversationId, text: "gone" });
    await expect.poll(() => client.outbox.entries).toMatchObject([{ mayHaveArrived: true, error: expect.any(Error) }]);
    await expect(edit(client)).rejects.toThrow("may have arrived");
    proxy.restore();
    await expect(edit(client)).rejects.toThrow("had already arrived");
    await untilStates(client, "accepted");
    expect(await prompts()).toEqual(["gone"]);
  });

  test("of a prompt whose request is still on its way has the server refuse that request", async () => {
    const delayed = new Inbox();
    const slow = (url, init) =>
      init.body?.includes("old")
        ? new Promise(() => delayed.push(() => fetch(url, { ...init, signal: null })))
        : fetch(url, init);
    const { client, untilConnection } = await startClient(server, { fetch: slow });
    await untilConnection("online");
    await client.outbox.add({ conversationId, text: "old" });
    const arrive = await delayed.take();
    expect(await edit(client)).toBe("old");
    await client.outbox.add({ conversationId, text: "new" });
    await untilStates(client, "accepted");
    expect(await (await arrive()).json()).toMatchObject({ error: { code: "conflict" } });
    expect(texts((await server.messages(conversationId)).slice(0, 1))).toEqual(["new"]);
    expect(await prompts()).toEqual(["new"]);
  });
});

describe("a proxy's own page", () => {
  const forbidding = (isBlocked) => async (url, init) =>
    isBlocked(init) ? new Response("<h1>Forbidden</h1>", { status: 403 }) : fetch(url, init);

  test("for one prompt stops its conversation's queue until the person acts, and no other", async () => {
    let blocked = /first|second/;
    const { client } = await startClient(server, { fetch: forbidding(({ body }) => blocked.test(body)) });
    const other = await server.create({ agent: "demo" });
    for (const text of ["first", "second", "third"]) await client.outbox.add({ conversationId, text });
    await client.outbox.add({ conversationId: other, text: "free" });
    await untilStates(client, "accepted", "rejected", "behind", "behind");
    const [, first, second] = client.outbox.entries;
    expect(first.error.message).toBe("A proxy on the way refused it (403).");

    await client.outbox.withdraw(first.id);
    await untilStates(client, "accepted", "rejected", "behind");
    blocked = /nothing/;
    await client.outbox.retry(second.id);
    await expect.poll(prompts).toEqual(["second", "third"]);
  });

  test("for every request is an outage, which the prompt waits out", async () => {
    let isBlocked = true;
    const tab = await startClient(server, { fetch: forbidding(() => isBlocked) });
    await tab.goOffline();
    await tab.client.outbox.add({ conversationId, text: "patient" });
    await expect
      .poll(() => tab.client.outbox.entries)
      .toMatchObject([{ state: "waiting", mayHaveArrived: false, error: expect.any(Error) }]);
    isBlocked = false;
    tab.comeBack();
    await expect.poll(prompts).toEqual(["patient"]);
  });
});

test("a conversation with a held prompt is listed as held, for those who can deal with it", async () => {
  conversationId = await server.create({ agent: "model" });
  const { token, user } = await server.api("POST", "/users", { name: "Guest" });
  const { client: guest } = await startClient(server, { token });
  const { client: owner } = await startClient(server);
  const heldFor = async ({ api }) => (await api.call("listConversations", { held: "true" })).conversations;
  const { turnId } = await owner.api.call("prompt", { conversationId, id: "first", text: "First" });
  const queued = await owner.api.call("prompt", { conversationId, id: "second", text: "Second" });
  expect(await heldFor(owner)).toEqual([]);
  await owner.api.call("cancelTurn", { conversationId, turnId });
  expect(await heldFor(owner)).toMatchObject([{ id: conversationId, held: true }]);
  for (const [access, count] of [
    ["read", 0],
    ["write", 1],
  ]) {
    await owner.api.call("share", { conversationId, userId: user.id, access });
    expect(await heldFor(guest)).toHaveLength(count);
  }
  await owner.api.call("withdrawTurn", { conversationId, turnId: queued.turnId });
  expect(await heldFor(owner)).toEqual([]);
});
