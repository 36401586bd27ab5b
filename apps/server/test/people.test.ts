import { routes } from "@rejoin/protocol";
import { createDatabase, put, TestServer, TestSocket } from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";

const PUBLIC_URL = "https://rejoin.test";
let server;
let id;
let guest;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() }, ["--public-url", PUBLIC_URL]);
});
afterAll(() => server.destroy());
beforeEach(async () => {
  id = await server.create({ agent: "demo" });
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  const headers = { authorization: `Bearer ${token}` };
  guest = { ...user, headers, request: (method, path, body) => server.request(method, path, body, headers) };
});

const share = (access) => server.api(access ? "PUT" : "DELETE", `/conversations/${id}/members/${guest.id}`, { access });
const signIn = (url, headers = {}) => server.request("POST", "/session", { code: new URL(url).hash.slice(1) }, headers);

test.each([
  [undefined, [404, 404, 404, 404, 404, 404, 404]],
  ["read", [200, 200, 403, 403, 403, 403, 403]],
  ["write", [200, 200, 200, 200, 200, 403, 403]],
])("with access %s a guest may do just what that allows", async (access, expected) => {
  await server.write(id, put("m", "text"));
  await share(access);
  const statuses = [];
  for (const [method, path, body] of [
    ["GET", "/messages"],
    ["PUT", "/stars/m"],
    ["POST", "/writes", { ops: [put("w", "text")] }],
    ["POST", "/prompts", { id: "p", text: "text" }],
    ["PATCH", "", { title: "Renamed" }],
    ["PATCH", "", { archived: true }],
    ["DELETE", ""],
  ]) {
    statuses.push((await guest.request(method, `/conversations/${id}${path}`, body)).status);
  }
  expect(statuses).toEqual(expected);
  expect((await guest.request("GET", "/conversations")).body.conversations).toHaveLength(access ? 1 : 0);
  expect((await server.api("GET", `/conversations/${id}/messages?starred=true`)).messages).toEqual([]);
});

test("users, sharing, plugins, settings and workspaces are the owner's alone", async () => {
  await share("write");
  const managing = Object.values(routes).filter(
    ({ method, path }) =>
      /^\/(users|invitations|settings)|members/.test(path) ||
      (method !== "GET" && /^\/plugin[^/]*(\/:\w+)?$/.test(path)),
  );
  expect(managing.length).toBeGreaterThan(12);
  for (const { method, path } of managing) {
    expect([path, (await guest.request(method, path.replace(/:\w+/g, id))).status]).toEqual([path, 403]);
  }
  expect((await guest.request("POST", "/conversations", { workspace: "/srv" })).status).toBe(403);
});

test("taking access back ends the subscription at once, and its grants, and nobody else's", async () => {
  await share("read");
  const theirs = await TestSocket.open(server.url, guest.headers);
  const owners = await TestSocket.open(server.url, { authorization: `Bearer ${server.token}` });
  const { resumeGrant, snapshotGrant } = await theirs.subscribe(id, { sub: "s" });
  expect(await owners.subscribe(id, { sub: "s", resumeGrant })).toMatchObject({ disposition: "replaced" });
  await share(undefined);
  const head = await server.write(id, put("m", "no longer theirs"));

  await theirs.take("s", "removed");
  expect([await theirs.ping(), theirs.frames.items, await owners.ping()]).toEqual([{}, [], { s: head }]);
  expect(await theirs.subscribe(id, { resumeGrant })).toMatchObject({ error: { code: "not_found" } });
  expect((await guest.request("POST", "/continuations/renew", { snapshotGrant })).status).toBe(404);
});

test("a guest sees and revokes only their own credentials, and the owner everyone's", async () => {
  const { token } = await server.api("POST", "/tokens", { label: "Script" });
  const script = (await server.api("GET", "/credentials")).credentials.find(({ label }) => label === "Script");
  expect((await guest.request("GET", "/credentials")).body.credentials).toMatchObject([
    { user: { id: guest.id }, current: true },
  ]);
  expect((await guest.request("DELETE", `/credentials/${script.id}`)).status).toBe(404);

  const socket = await TestSocket.open(server.url, { authorization: `Bearer ${token}` });
  await server.api("DELETE", `/credentials/${script.id}`);
  expect(await socket.closed).toBe(4401);
});

test("removing a user closes their sockets, and kills their tokens and invitations", async () => {
  const { url } = await server.api("POST", `/users/${guest.id}/invitations`);
  const socket = await TestSocket.open(server.url, guest.headers);
  await server.api("DELETE", `/users/${guest.id}`);
  expect([await socket.closed, (await guest.request("GET", "/session")).status, (await signIn(url)).status]).toEqual([
    4401, 401, 401,
  ]);
  expect((await server.request("DELETE", "/users/owner")).status).toBe(409);
});

test("a new invitation, or a revoked credential, kills the links that came before", async () => {
  const invite = async () => (await server.api("POST", `/users/${guest.id}/invitations`)).url;
  const [old, current] = [await invite(), await invite()];
  expect([(await signIn(old)).status, (await signIn(current)).status]).toEqual([401, 200]);
  const minted = (await guest.request("POST", "/sign-in-links")).body.url;
  await guest.request("DELETE", "/session");
  expect((await signIn(minted)).status).toBe(401);
});

test("a link does not silently replace whoever is signed in, nor add a second device for them", async () => {
  const newLink = async () => (await guest.request("POST", "/sign-in-links")).body.url;
  const cookie = (await signIn(await newLink())).headers.get("set-cookie").split(";")[0];
  expect((await signIn(await newLink(), { cookie })).status).toBe(200);
  expect((await guest.request("GET", "/credentials")).body.credentials).toHaveLength(2);
  const { url } = await server.api("POST", "/invitations", { name: "Other" });
  expect([(await signIn(url, { cookie })).status, (await signIn(url)).status]).toEqual([409, 200]);
});

test("the public URL sets the links, the allowed origin and a secure cookie", async () => {
  const links = [await server.api("POST", "/pairings"), await server.api("POST", "/invitations", { name: "Invited" })];
  for (const { url } of links) expect(url.startsWith(`${PUBLIC_URL}/sign-in#`)).toBe(true);
  expect(server.log).toContain(`Sign in: ${PUBLIC_URL}/`);
  const open = (origin) => TestSocket.open(server.url, { ...guest.headers, host: "rejoin.test", origin });
  await open(PUBLIC_URL);
  await expect(open("http://rejoin.test")).rejects.toThrow("403");

  await server.advanceClock(5 * 60_000);
  expect((await signIn(links[0].url)).status).toBe(401);
  expect((await signIn(links[1].url, { origin: PUBLIC_URL })).headers.get("set-cookie")).toContain("Secure");
});

test("failed sign-ins are limited for the address that made them, and for a while", async () => {
  const from = (client) => ({ "x-forwarded-for": `spoofed-${Math.random()}, ${client}` });
  const guesses = await Promise.all(Array.from({ length: 12 }, () => signIn(`${PUBLIC_URL}#wrong`, from("guesser"))));
  expect(guesses.filter(({ status }) => status === 401)).toHaveLength(10);

  const newLink = async () => (await server.api("POST", "/sign-in-links")).url;
  const link = await newLink();
  const refused = await signIn(link, from("guesser"));
  expect([refused.body.error.code, Number(refused.headers.get("retry-after")) > 1]).toEqual(["rate_limited", true]);
  for (let n = 0; n < 12; n++) expect((await signIn(await newLink(), from("someone-else"))).status).toBe(200);
  await server.advanceClock(60_000);
  expect((await signIn(link, from("guesser"))).status).toBe(200);
});

test("a token that is asked for again by its id replaces the caller's earlier one, and nobody else's", async () => {
  const ask = async (who, id) => (await who.request("POST", "/tokens", { label: "Repeated", id })).body.token;
  const works = async (token) =>
    (await server.request("GET", "/session", undefined, { authorization: `Bearer ${token}` })).status === 200;
  const first = await ask(guest, "same");
  const minted = await guest
    .request("POST", "/conversations", { id: "own-chat" })
    .then(() => server.request("POST", "/conversations/own-chat/tokens", {}, { authorization: `Bearer ${first}` }));
  const others = [await ask(server, "same"), await ask(guest, "sam"), await ask(guest), await ask(guest)];
  const repeats = await Promise.all([1, 2, 3, 4].map(() => ask(guest, "same")));
  expect(await works(first)).toBe(false);
  expect((await Promise.all(repeats.map(works))).filter(Boolean)).toHaveLength(1);
  expect(await Promise.all(others.map(works))).toEqual([true, true, true, true]);
  const scoped = { authorization: `Bearer ${minted.body.token}` };
  expect(minted.status).toBe(200);
  expect((await server.request("GET", "/conversations/own-chat/messages", undefined, scoped)).status).toBe(401);
});

test("an invitation that is asked for again by its id is for the same person, and never for another", async () => {
  const invite = (fields) => server.request("POST", "/invitations", { id: "repeated", name: "Once", ...fields });
  const [{ body: first }, { body: second }] = [await invite(), await invite()];
  expect(second.user).toEqual(first.user);
  expect([(await signIn(first.url)).status, (await signIn(second.url)).status]).toEqual([401, 200]);
  expect((await invite({ id: guest.id })).status).toBe(409);
  expect((await invite({ id: "owner", name: "Owner" })).status).toBe(409);
  await server.api("DELETE", `/users/${first.user.id}`);
  expect((await invite()).status).toBe(409);
});
