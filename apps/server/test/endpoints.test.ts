import { createDatabase, MockModel, runSql, TestServer } from "@rejoin/testing";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";

let databaseUrl;
let server;
let home;
let paid;
beforeAll(async () => {
  databaseUrl = await createDatabase();
  server = await TestServer.start({ REJOIN_DATABASE_URL: databaseUrl });
});
afterAll(() => server.destroy());
beforeEach(async () => {
  [home, paid] = [await MockModel.start(), await MockModel.start()];
  home.models = ["small", "large"];
  paid.models = ["cheap", "vendor/dear@2"];
});
afterEach(async () => {
  for (const { id } of await endpoints()) await server.api("DELETE", `/settings/endpoints/${id}`);
  for (const model of [home, paid]) model.close();
});

const endpoints = async () => (await server.api("GET", "/settings/endpoints")).endpoints;
const at = (mock, model) => `${model}@${new URL(mock.url).host}`;
const put = (id, fields) => server.api("PUT", `/settings/endpoints/${id}`, fields);
const putHome = (more) => put("home", { name: "Home", url: home.url, model: "small", ...more });
const putPaid = (more) => put("paid", { name: "Paid", url: paid.url, model: "cheap", key: "sk-paid", ...more });
const untilListed = () => expect.poll(async () => (await endpoints()).every(({ models }) => models)).toBe(true);
const modelAgent = async (headers) => (await server.request("GET", "/agents", undefined, headers)).body.agents[0];
const labels = async (headers) => (await modelAgent(headers)).options[0].choices.map(({ label }) => label);
const newChat = (model) => server.create({ agent: "model", options: model && { model } });
const prompt = (id, on = server) =>
  on.api("POST", `/conversations/${id}/prompts`, { id: crypto.randomUUID(), text: "Hi" });
const untilLastTurn = (id, turn) => expect.poll(async () => (await server.turns(id)).at(-1)).toMatchObject(turn);
const probe = (id, place) => server.api("POST", `/settings/endpoints/${id}/models`, place);

async function answer(id, mock) {
  await prompt(id);
  const call = await mock.calls.take();
  call.say("Hello").finish();
  await untilLastTurn(id, { status: "completed", model: call.body.model });
  return call;
}

test("every endpoint's models are offered, and each gets only its own key and system prompt", async () => {
  await putHome({ systemPrompt: "Be brief." });
  await expect.poll(labels).toEqual(["small", "large"]);
  await putPaid();
  await expect.poll(labels).toEqual(["small · Home", "large · Home", "cheap · Paid", "vendor/dear@2 · Paid"]);
  expect((await modelAgent()).options).toMatchObject([{ id: "model", category: "model", value: at(home, "small") }]);

  const id = await newChat();
  const first = await answer(id, home);
  expect([first.authorization, first.body.messages[0]]).toEqual([undefined, { role: "system", content: "Be brief." }]);
  await server.api("PATCH", `/conversations/${id}`, { options: { model: at(paid, "vendor/dear@2") } });
  const second = await answer(id, paid);
  expect([second.authorization, second.body.messages[0].role]).toEqual(["Bearer sk-paid", "user"]);
  expect((await server.turns(id)).map(({ model }) => model)).toEqual(["small", "vendor/dear@2"]);
  expect(JSON.stringify([await endpoints(), await modelAgent()])).not.toContain("sk-paid");
});

test("a conversation keeps its model when the default changes, even one that was typed by hand", async () => {
  await putHome({ model: "alias" });
  await putPaid();
  await untilListed();
  const id = await newChat();
  await putHome({ model: "large" });
  await server.api("POST", "/settings/endpoints/paid/default");
  expect((await answer(id, home)).body.model).toBe("alias");
  expect((await answer(await newChat(), paid)).body.model).toBe("cheap");
  expect((await server.api("GET", "/settings/model")).endpoint).toEqual({
    url: paid.url,
    model: "cheap",
    hasKey: true,
  });
});

test("a setting and a conversation from before there were several endpoints keep their model", async () => {
  const setting = JSON.stringify({ url: home.url, model: "small", key: "sk-old" });
  await runSql(databaseUrl, `insert into settings (key, value) values ('model', '${setting}')`);
  await runSql(
    databaseUrl,
    `insert into conversations (id, owner_id, title, agent, created_at, updated_at)
     values ('old', 'owner', '', 'model', '2026-01-01Z', '2026-01-01Z')`,
  );
  await server.api("PUT", "/settings/model", { url: home.url, model: "large" });
  expect((await server.api("GET", "/conversations/old")).conversation.updatedAt).toMatch(/^2026-01-01/);
  const call = await answer("old", home);
  expect([call.body.model, call.authorization]).toEqual(["small", "Bearer sk-old"]);
});

test.for([
  ["is removed", () => server.api("DELETE", "/settings/endpoints/home")],
  ["moves to another origin", () => putHome({ url: paid.url })],
])("when its endpoint %s, a turn fails until another model is chosen", async ([, change]) => {
  await putHome({ key: "sk-home" });
  await putPaid();
  const id = await newChat();
  await change();
  await prompt(id);
  await untilLastTurn(id, { status: "failed", error: expect.stringMatching(/small.*removed\. Choose another model/) });
  expect(paid.calls.items).toEqual([]);
  await server.api("PATCH", `/conversations/${id}`, { options: { model: at(paid, "cheap") } });
  expect((await answer(id, paid)).authorization).toBe("Bearer sk-paid");
  expect(paid.listings).not.toContain("Bearer sk-home");
});

test("a model that is no longer listed fails its turn, and works again once it is back", async () => {
  await putHome();
  await untilListed();
  const id = await newChat(at(home, "large"));
  home.models = ["small"];
  await putHome();
  await expect.poll(labels).toEqual(["small"]);
  expect((await modelAgent()).label).toBe("small");
  home.models = ["small", "large"];
  await prompt(id);
  await untilLastTurn(id, { status: "failed", error: expect.stringContaining("Home no longer lists. Choose another") });
  await expect.poll(labels).toEqual(["small", "large"]);
  expect((await answer(id, home)).body.model).toBe("large");
});

test("two endpoints on one host are told apart", async () => {
  await putHome();
  await put("pirate", { url: home.url, model: "small", systemPrompt: "Arr." });
  expect((await answer(await newChat(`${at(home, "small")}#2`), home)).body.messages[0].content).toBe("Arr.");
});

test("another user gets the default model alone, until an endpoint is shared", async () => {
  await putHome();
  await putPaid();
  await untilListed();
  const guest = { authorization: `Bearer ${(await server.api("POST", "/users", { name: "Guest" })).token}` };
  const options = { model: at(paid, "cheap") };
  const create = (fields) => server.request("POST", "/conversations", { agent: "model", ...fields }, guest);
  const { id } = (await create()).body.conversation;
  const choose = () => server.request("PATCH", `/conversations/${id}`, { options }, guest);
  expect(await labels(guest)).toEqual(["small"]);
  for (const { body } of [await create({ options }), await choose()])
    expect(body.error.message).toMatch(/not on offer/);
  expect((await server.request("GET", "/settings/endpoints", undefined, guest)).status).toBe(403);
  await putPaid({ shared: true });
  expect(await labels(guest)).toEqual(["small · Home", "cheap · Paid", "vendor/dear@2 · Paid"]);
  expect((await choose()).body.conversation.options).toEqual(options);
});

test("a list leaves out what cannot chat or is no model, and is bounded", async () => {
  home.models = [
    ...["b10", "b9", "b9", "", { id: 7 }, { id: "e", type: "embedding" }, { id: "a", type: "chat", capabilities: [] }],
    { id: "ocr", capabilities: { completion_chat: false } },
    { id: "painter", architecture: { output_modalities: ["image"] } },
  ];
  expect(await probe("new", { url: `${home.url}/` })).toEqual({ models: ["a", "b9", "b10"], listingError: null });
  home.models = Array.from({ length: 3000 }, (_, n) => `m${n}`);
  expect((await probe("new", { url: home.url })).models).toHaveLength(500);
});

test.for([
  [(response) => response.writeHead(401).end("Bad key sk-paid"), /^The endpoint answered 401\. Check the API key\.$/],
  [(response) => response.end("<html>"), /not a list of models/],
  [(response) => response.end(" ".repeat(9 * 1024 * 1024)), /over 8 MiB/],
  [(response) => response.destroy(), /failed: other side closed/],
])("a listing that fails says why, and the typed model is offered (%#)", async ([reply, message]) => {
  paid.models = reply;
  await putPaid();
  await expect.poll(async () => (await endpoints())[0].listingError).toMatch(message);
  expect(await labels()).toEqual(["cheap"]);
});

test("a saved key goes neither with a probe of another origin nor with a redirect there", async () => {
  paid.models = (response) => response.writeHead(307, { location: `${home.url}/models` }).end();
  await putPaid();
  await untilListed();
  await probe("paid", { url: home.url });
  await probe("paid", { url: paid.url });
  expect([new Set(paid.listings), new Set(home.listings)]).toEqual([new Set(["Bearer sk-paid"]), new Set([undefined])]);
  // The saving's redirect, the probe, and the probe's redirect.
  expect(home.listings.length).toBeGreaterThanOrEqual(3);
});

test("the environment's endpoint is the default, and only its details can be changed", async () => {
  const other = await TestServer.start({ ...home.env, REJOIN_DATABASE_URL: await createDatabase() });
  onTestFinished(() => other.destroy());
  const fixed = { url: home.url, model: "mock-model" };
  await other.api("PUT", "/settings/endpoints/paid", { url: paid.url, model: "cheap" });
  await other.api("PUT", "/settings/endpoints/environment", { ...fixed, systemPrompt: "Be brief." });
  for (const request of [
    ["PUT", "/settings/endpoints/environment", { ...fixed, url: paid.url }],
    ["DELETE", "/settings/endpoints/environment"],
    ["POST", "/settings/endpoints/paid/default"],
    ["PUT", "/settings/model", fixed],
    ["DELETE", "/settings/model"],
  ])
    expect((await other.request(...request)).status).toBe(409);
  await prompt(await other.create({ agent: "model" }), other);
  expect((await home.calls.take()).body).toMatchObject({
    model: "mock-model",
    messages: [{ content: "Be brief." }, {}],
  });
});
