import { createDatabase, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { RejoinBackend } from "../src/index.ts";

let server;
let rejoin;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
  rejoin = await backendOf("App");
});
afterAll(() => server.destroy());

async function backendOf(name, options) {
  const { token, user } = await server.api("POST", "/users", { name });
  return Object.assign(new RejoinBackend({ url: server.url, token, ...options }), { userId: user.id });
}

const newId = () => crypto.randomUUID();
const prompts = (count) => Array.from({ length: count }, (_, n) => ({ id: `m${n}`, role: "user", text: `${n}` }));
const idsIn = (rows) => rows.map(({ id }) => id);
const listed = async (backend, endUser) => idsIn((await backend.listConversations(endUser)).conversations);

describe("an end user", () => {
  test("has their own conversations listed, newest first and in pages, without the empty ones", async () => {
    const [endUser, ids] = ["ü\0 &@", [newId(), newId(), newId()]];
    for (const id of ids) await rejoin.importConversation({ id, endUser, messages: prompts(1) });
    await rejoin.importConversation({ id: newId(), endUser: "another", messages: prompts(1) });
    await rejoin.createToken(newId(), { endUser });
    const first = await rejoin.listConversations(endUser, { limit: 2 });
    const second = await rejoin.listConversations(endUser, { cursor: first.cursor });
    expect(idsIn([...first.conversations, ...second.conversations])).toEqual(ids.toReversed());
    expect(await listed(await backendOf("Another app"), endUser)).toEqual([]);
  });

  test("gets no token for another's conversation, or for one that is nobody's until it is given to them", async () => {
    const [theirs, nobodys] = [newId(), newId()];
    await rejoin.createToken(theirs, { endUser: "another" });
    await rejoin.createToken(nobodys);
    for (const id of [theirs, nobodys])
      await expect(rejoin.createToken(id, { endUser: "me" })).rejects.toMatchObject({ code: "forbidden" });
    await rejoin.api.call("updateConversation", { conversationId: nobodys, endUser: "me" });
    expect(await rejoin.createToken(nobodys, { endUser: "me" })).toHaveProperty("token");
  });

  test("is one of two who open a new conversation at once", async () => {
    const id = newId();
    const outcomes = await Promise.allSettled(["a", "b"].map((endUser) => rejoin.openConversation(id, { endUser })));
    expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  });

  test("cannot be changed by a user whom the conversation is shared with", async () => {
    const [conversationId, member] = [await server.create({ endUser: "first" }), await backendOf("Member")];
    await server.api("PUT", `/conversations/${conversationId}/members/${member.userId}`, { access: "write" });
    const change = member.api.call("updateConversation", { conversationId, endUser: "second" });
    await expect(change).rejects.toMatchObject({ code: "forbidden" });
  });

  test("has a conversation that is refused to a call which names nobody", async () => {
    const id = newId();
    await rejoin.createToken(id, { endUser: "me" });
    await expect(rejoin.createToken(id)).rejects.toMatchObject({ code: "forbidden" });
  });

  test.each([undefined, null, ""])("who is given as %j is refused, and not taken for everyone", async (endUser) => {
    await expect(rejoin.listConversations(endUser)).rejects.toThrow("endUser");
    await expect(rejoin.createToken(newId(), { endUser })).rejects.toThrow("endUser");
  });
});

describe("an import", () => {
  test("that is cut short is finished by running it again, with its messages' own times", async () => {
    let writes = 0;
    const cutsSecondWrite = (url, request) =>
      url.pathname.endsWith("/writes") && ++writes === 2 ? Promise.reject(new Error("Cut")) : fetch(url, request);
    const backend = await backendOf("Importer", { fetch: cutsSecondWrite });
    const createdAt = "2020-01-01T00:00:00.000Z";
    const history = { id: newId(), title: "Old", messages: prompts(1002).map((one) => ({ ...one, createdAt })) };
    await expect(backend.importConversation(history)).rejects.toThrow("could not be reached");
    expect(await backend.importConversation(history)).toEqual({ added: ["m1000", "m1001"], skipped: [] });
    expect(await backend.readMessages(history.id)).toMatchObject(history.messages);
    expect((await backend.openConversation(history.id)).title).toBe("Old");
  });

  test("changes no message that is stored, and adds none once the conversation has been carried on", async () => {
    const id = newId();
    await rejoin.importConversation({ id, messages: prompts(2) });
    const turn = rejoin.startTurn(id);
    turn.put({ id: "m0", text: "Edited" });
    turn.delete("m1");
    await turn.end();
    expect(await rejoin.importConversation({ id, messages: prompts(3) })).toEqual({ added: [], skipped: ["m1", "m2"] });
    expect(await rejoin.readMessages(id)).toMatchObject([{ text: "Edited" }]);
  });

  test("is refused if the conversation began without it, or if it has an id twice", async () => {
    const { id } = await rejoin.openConversation(newId());
    await rejoin.startTurn(id).end();
    await expect(rejoin.importConversation({ id, messages: prompts(1) })).rejects.toMatchObject({ code: "conflict" });
    const twice = { id: newId(), messages: [...prompts(1), ...prompts(1)] };
    await expect(rejoin.importConversation(twice)).rejects.toThrow("messages[1].id");
  });
});
