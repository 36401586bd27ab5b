import { exportRoute, metricsRoute, openApiRoute, routes } from "@rejoin/protocol";
import { put, TestServer, TestSocket, TestViewer, turn } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "./cluster.ts";

const APP = "https://app.example.com";
let server;
beforeAll(async () => {
  server = await TestServer.start({}, ["--allow-origin", APP]);
});
afterAll(() => server.destroy());

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const mint = async (id, fields, maker = server.token) =>
  (await server.request("POST", `/conversations/${id}/tokens`, fields, bearer(maker))).body.token;

test.each([
  ["read", ["getConversation", "readMessages", "readTurns"]],
  ["stop", ["getConversation", "readMessages", "readTurns", "cancelTurn"]],
  ["write", ["getConversation", "write", "readMessages", "readTurns", "retractPrompt", "prompt", "cancelTurn"]],
])(
  "of every route there is, a token to %s opens only its own, and only for its conversation",
  async (access, expected) => {
    const [own, other] = [await server.create({ agent: "demo" }), await server.create({ agent: "demo" })];
    for (const id of [own, other]) await server.write(id, turn("t", "running"));
    const token = await mint(own, { access });
    const opened = { [own]: [], [other]: [] };
    for (const [name, { method, path }] of Object.entries({ ...routes, exportRoute, metricsRoute, openApiRoute })) {
      for (const id of name === "signIn" ? [] : [own, other]) {
        // The path decides, whatever the body or the query names.
        const url = `${path.replace(":conversationId", id).replace(/:\w+/g, "t")}?conversationId=${own}`;
        const body =
          method === "GET" ? undefined : { conversationId: other, ops: [], turnId: "t", id: "p", text: "Hi" };
        const { status } = await server.request(method, url, body, bearer(token));
        if (status === 200) opened[id].push(name);
        else expect([name, status]).toEqual([name, id === other && routes[name]?.tokenAccess ? 404 : 403]);
      }
    }
    expect(opened).toEqual({ [own]: expected, [other]: [] });
    expect(await server.turns(other)).toMatchObject([{ status: "running" }]);
  },
);

test("on a socket it follows its conversation and nothing else, until it expires", async () => {
  const [own, other] = [await server.create({ workspace: server.home }), await server.create()];
  const token = await mint(own, { expiresIn: 60 });
  const socket = await connect(server, token);
  socket.send({ type: "watch" });
  expect(await socket.subscribe(own)).toMatchObject({ type: "subscribed" });
  expect(await socket.subscribe(other)).toMatchObject({ error: { code: "not_found" } });
  socket.send({ type: "write", id: "w", conversationId: own, ops: [put("m", "no")] });
  expect(await socket.take("w", "error", "written")).toMatchObject({ error: { code: "forbidden" } });
  await expect(TestViewer.open({ url: server.url, token }, "any")).rejects.toThrow("403");

  await server.advanceClock(60_000);
  expect(await socket.closed).toBe(4408);
  expect(socket.frames.items.filter(({ type }) => type === "revisions")).toEqual([]);
  const { status, body } = await server.request("GET", `/conversations/${own}`, undefined, bearer(token));
  expect([status, body.error.reason]).toEqual([401, "expired"]);
});

test("it can do no more than its maker, and dies with the maker's credential", async () => {
  const id = await server.create();
  const { user, token: maker } = await server.api("POST", "/users", { name: "Backend" });
  expect(await mint(id, {}, maker)).toBeUndefined();
  await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "read" });
  const token = await mint(id, { access: "write" }, maker);
  const write = async () =>
    (await server.request("POST", `/conversations/${id}/writes`, { ops: [] }, bearer(token))).status;
  expect(await write()).toBe(403);

  const socket = await connect(server, token);
  await server.api("DELETE", `/users/${user.id}`);
  expect([await socket.closed, await write()]).toEqual([4401, 401]);
});

test("a grant is no token", async () => {
  const id = await server.create();
  const { resumeGrant } = await (await connect(server)).subscribe(id);
  expect(
    (await server.request("GET", `/conversations/${id}`, undefined, bearer(`conversation.${resumeGrant}`))).status,
  ).toBe(401);
});

test("a listed origin gets in with a token and never with the cookie, and any other not at all", async () => {
  const id = await server.create();
  const token = await mint(id, {});
  const code = async () => new URL((await server.api("POST", "/sign-in-links")).url).hash.slice(1);
  const cookie = (await server.request("POST", "/session", { code: await code() }, {})).headers
    .get("set-cookie")
    .split(";")[0];
  const read = async (headers) => {
    const reply = await server.request("GET", `/conversations/${id}`, undefined, headers);
    return [reply.status, reply.headers.get("access-control-allow-origin")];
  };
  expect(await read({ cookie })).toEqual([200, null]);
  expect(await read({ origin: APP, ...bearer(token) })).toEqual([200, APP]);
  expect(await read({ origin: APP, cookie })).toEqual([401, APP]);
  expect(await read({ origin: `${APP}.example.org`, ...bearer(token) })).toEqual([403, null]);
  expect((await server.request("POST", "/session", { code: await code() }, { origin: APP })).status).toBe(403);
  await expect(TestSocket.open(server.url, { origin: APP, cookie })).rejects.toThrow("401");
  await TestSocket.open(server.url, { origin: APP }, ["rejoin.v1", `bearer.${token}`]);
});

test.each(["*", "https://*.example.com", "app.example.com", `${APP}/chat`])(
  "%s is not taken for an origin",
  async (origin) => {
    expect((await server.command(["serve", "--allow-origin", origin])).stderr).toContain("It must be an origin");
  },
);
