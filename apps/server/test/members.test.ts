import { append, begin, createDatabase, edit, finish, put, reply, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";

let server;
let id;
let guest;
beforeAll(async () => {
  const env = { REJOIN_DATABASE_URL: await createDatabase() };
  server = await TestServer.start(env, ["--public-url", "https://rejoin.test"]);
});
afterAll(() => server.destroy());

async function addUser(name) {
  const { user, token } = await server.api("POST", "/users", { name });
  const request = (method, path, body) => server.request(method, path, body, { authorization: `Bearer ${token}` });
  return { ...user, request, write: (...ops) => request("POST", `/conversations/${id}/writes`, { ops }) };
}

beforeEach(async () => {
  id = await server.create({ agent: "demo" });
  guest = await addUser("Ada");
  await server.api("PUT", `/conversations/${id}/members/${guest.id}`, { access: "write" });
});

describe("who wrote a message", () => {
  const authors = async () => Object.fromEntries((await server.messages(id)).map((row) => [row.id, row.userId]));

  test("is recorded for writes and prompts, whatever they claim, and is nobody for the agent's answer", async () => {
    await server.write(id, put("owners", "Mine"));
    await guest.write(reply("posed", "I am the agent", { userId: "owner" }));
    await guest.request("POST", `/conversations/${id}/prompts`, { id: "asked", text: "Hello" });
    await expect.poll(async () => (await server.messages(id)).length).toBeGreaterThan(3);
    expect(Object.values(await authors()).slice(0, 4)).toEqual(["owner", guest.id, guest.id, null]);
  });

  test("is whoever last set its content, so nobody can put words in another's message", async () => {
    await server.write(id, reply("rewritten", "True"), begin("ended"), begin("streaming"));
    await guest.write(edit("rewritten", { text: "False" }), finish("ended"), begin("own"), append("own", "Mine"));
    expect((await guest.write(append("streaming", "Slipped in"))).body.error?.code).toBe("forbidden");
    expect(await authors()).toEqual({ rewritten: guest.id, ended: "owner", streaming: "owner", own: guest.id });
  });

  test("is named to the conversation's readers alone, even once the author is removed", async () => {
    const [reader, stranger] = [await addUser("Reader"), await addUser("Stranger")];
    await server.api("PUT", `/conversations/${id}/members/${reader.id}`, { access: "read" });
    await guest.write(put("m", "Hello"));
    await server.api("DELETE", `/users/${guest.id}`);
    const ask = (asker, about) => asker.request("GET", `/conversations/${id}/authors/${about.id}`);
    expect((await ask(reader, guest)).body).toEqual({ user: { id: guest.id, name: "Ada" } });
    expect([(await ask(stranger, guest)).status, (await ask(reader, stranger)).status]).toEqual([404, 404]);
  });

  test("is in the Markdown export, where a member did", async () => {
    await server.write(id, reply("a", "From the program"));
    await guest.write(reply("b", "From the member"));
    const headers = { authorization: `Bearer ${server.token}` };
    const exported = await fetch(`${server.url}/api/v1/conversations/${id}/export?format=md`, { headers });
    expect(await exported.text()).toMatch(/Z\n\nFrom the program\n\n_Written by Ada:_\n\nFrom the member\n$/);
  });
});

test("a person who is removed is a member of nothing", async () => {
  const other = await addUser("Stays");
  await server.api("PUT", `/conversations/${id}/members/${other.id}`, { access: "read" });
  await server.api("DELETE", `/users/${guest.id}`);
  expect((await server.api("GET", `/conversations/${id}`)).conversation.members).toEqual({ [other.id]: "read" });
});

describe("what became of a link or a token", () => {
  const stateOf = async ({ secretId }) => (await server.api("GET", `/secrets/${secretId}`)).state;
  const follow = ({ url }, headers = {}, fields = {}) =>
    server.request("POST", "/session", { code: new URL(url).hash.slice(1), ...fields }, headers);
  const cookieOf = ({ headers }) => ({ cookie: headers.get("set-cookie").split(";")[0] });
  const pair = () => server.api("POST", "/pairings");

  test("a link is valid until it is used, cancelled or too old", async () => {
    const [cancelled, used] = [await pair(), await pair()];
    expect([await stateOf(cancelled), await stateOf(used)]).toEqual(["revoked", "valid"]);
    const signedIn = cookieOf(await follow(used));
    const spent = await pair();
    await follow(spent, signedIn);
    expect([await stateOf(used), await stateOf(spent), (await follow(spent)).status]).toEqual(["used", "used", 401]);
    const old = await pair();
    await server.advanceClock(5 * 60_000);
    expect(await stateOf(old)).toBe("expired");
  });

  test("a token is valid until it is revoked, and another user learns nothing of it", async () => {
    const token = await server.api("POST", "/tokens", { label: "Script" });
    expect(await stateOf(token)).toBe("valid");
    expect((await guest.request("GET", `/secrets/${token.secretId}`)).body).toEqual({ state: "revoked" });
    await server.api("DELETE", `/credentials/${token.secretId}`);
    expect(await stateOf(token)).toBe("revoked");
  });

  test("a session ends when its browser switches to another, but not when the link is bad", async () => {
    const old = cookieOf(await follow(await pair()));
    const statusOf = async (cookie) => (await server.request("GET", "/session", undefined, cookie)).status;
    await follow({ url: "https://rejoin.test/#wrong" }, old, { switchUser: true });
    expect(await statusOf(old)).toBe(200);
    const next = cookieOf(await follow(await pair(), old, { switchUser: true }));
    expect([await statusOf(old), await statusOf(next)]).toEqual([401, 200]);
  });
});
