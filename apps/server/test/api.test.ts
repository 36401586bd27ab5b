import { get } from "node:http";
import { MAX_BODY_BYTES } from "@rejoin/protocol";
import { createDatabase, edit, numbered, put, reply, TestServer, TestSocket, texts, turn } from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";

let server;
let id;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(() => server.destroy());
beforeEach(async () => {
  id = await server.create();
});

const bearer = () => ({ authorization: `Bearer ${server.token}` });
const errorOf = ({ status, body }) => `${status} ${body.error?.code}`;

describe("who gets in", () => {
  const newCode = async () => new URL((await server.api("POST", "/sign-in-links")).url).hash.slice(1);
  const signIn = (code) => server.request("POST", "/session", { code }, {});
  const cookieOf = ({ headers }) => ({ cookie: headers.get("set-cookie").split(";")[0] });

  test("only the health checks and the page need no credential", async () => {
    for (const path of ["/healthz", "/readyz", "/", `/c/${id}`])
      expect((await fetch(server.url + path)).status).toBe(200);
    for (const headers of [{}, { authorization: "Bearer wrong" }]) {
      const reply = await server.request("GET", "/conversations", undefined, headers);
      expect([errorOf(reply), reply.headers.get("cache-control")]).toEqual(["401 unauthenticated", "no-store"]);
      await expect(TestSocket.open(server.url, headers)).rejects.toThrow("401");
    }
  });

  test("a sign-in link works once, for a while, and is no bearer token", async () => {
    const [code, old] = [await newCode(), await newCode()];
    expect((await server.request("GET", "/session", undefined, { authorization: `Bearer ${code}` })).status).toBe(401);
    const session = await signIn(code);
    expect(session.headers.get("set-cookie")).toMatch(/HttpOnly; SameSite=Strict/);
    expect((await signIn(code)).status).toBe(401);
    await server.advanceClock(15 * 60_000);
    expect((await signIn(old)).status).toBe(401);
    expect((await server.request("GET", "/conversations", undefined, cookieOf(session))).status).toBe(200);
  });

  test("signing out closes that credential's socket", async () => {
    const cookie = cookieOf(await signIn(await newCode()));
    const socket = await TestSocket.open(server.url, cookie);
    await server.request("DELETE", "/session", undefined, cookie);
    expect(await socket.closed).toBe(4401);
    expect((await server.request("GET", "/conversations", undefined, cookie)).status).toBe(401);
  });

  test("neither half of a split cookie lets anyone in, and the half that a page cannot delete can sign out", async () => {
    const session = await server.request("GET", "/session", undefined, cookieOf(await signIn(await newCode())));
    const [erasable, hidden] = session.headers.getSetCookie().map((cookie) => cookie.split(";")[0]);
    const statusOf = async (cookie, method = "GET") =>
      (await server.request(method, "/session", undefined, { cookie })).status;
    const both = `${erasable}; ${hidden}`;
    expect([await statusOf(erasable), await statusOf(hidden), await statusOf(both)]).toEqual([401, 401, 200]);

    const socket = await TestSocket.open(server.url, { cookie: both });
    expect([await statusOf(hidden, "DELETE"), await socket.closed, await statusOf(both)]).toEqual([200, 4401, 401]);
  });

  test("a foreign Origin is refused, on the websocket too", async () => {
    for (const origin of ["https://example.com", "http://127.0.0.1:1", "null"]) {
      expect(errorOf(await server.request("POST", "/conversations", {}, { ...bearer(), origin }))).toBe(
        "403 forbidden",
      );
      await expect(TestSocket.open(server.url, { ...bearer(), origin })).rejects.toThrow("403");
    }
  });

  test("a foreign Host is refused, on the websocket too", async () => {
    const headers = { ...bearer(), host: "rebound.example.com" };
    const reply = await new Promise((resolve) => get(`${server.url}/api/v1/conversations`, { headers }, resolve));
    expect(reply.resume().statusCode).toBe(403);
    await expect(TestSocket.open(server.url, headers)).rejects.toThrow("403");
  });

  test("a token in a subprotocol is accepted, and not echoed", async () => {
    const socket = await TestSocket.open(server.url, {}, [`bearer.${server.token}`, "rejoin.v1"]);
    expect(socket.ws.protocol).toBe("rejoin.v1");
    socket.ws.close();
  });
});

describe("bad input", () => {
  const nested = (depth) => (depth ? { a: nested(depth - 1) } : 1);
  const deepText = `{"ops":[{"type":"message.put","message":{"id":"m","data":{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}}}]}`;

  test.each([
    ["text that is not JSON", "{", "400 invalid_query", "not JSON"],
    ["a body that is not an object", [], "400 invalid_query", "body"],
    ["a bad id", { ops: [put("a b", "x")] }, "400 invalid_query", "ops[0].message.id"],
    ["a bad time", { ops: [put("m", "x", { createdAt: "0000-01-01T00:00:00Z" })] }, "400 invalid_query", "createdAt"],
    [
      "a tool call with no name",
      { ops: [reply("m", "", { kind: "tool", data: {} })] },
      "400 invalid_query",
      "data.name",
    ],
    ["too many ops", { ops: numbered(1001) }, "413 too_large", "1000 ops"],
    ["data nested past the limit", { ops: [put("m", "", { data: nested(65) })] }, "413 too_large", "64 deep"],
    ["data nested far past it", deepText, "413 too_large", "64 deep"],
    ["a body past the limit", " ".repeat(MAX_BODY_BYTES + 1), "413 too_large", "body"],
  ])("%s is refused, with its cause", async (_, body, error, cause) => {
    const reply = await server.request("POST", `/conversations/${id}/writes`, body);
    expect([errorOf(reply), reply.body.error.message]).toEqual([error, expect.stringContaining(cause)]);
  });

  test("what is at the limits is accepted, and the server's own fields are ignored", async () => {
    await server.write(id, put("deep", "", { data: nested(64), ordinal: 9, seq: 9 }), ...numbered(999));
    expect((await server.messages(id))[0]).toMatchObject({ ordinal: 1, seq: 1, data: nested(64) });
  });

  test.each(["limit=0", "limit=201", "limit=x", "before=-1", "before=1&after=1", "role=boss", "cursor=x"])(
    "the query %s is refused",
    async (query) => {
      expect(errorOf(await server.request("GET", `/conversations/${id}/messages?${query}`))).toBe("400 invalid_query");
    },
  );

  test("what does not exist is named", async () => {
    expect(errorOf(await server.request("GET", "/nothing"))).toBe("404 not_found");
    expect(errorOf(await server.request("GET", "/conversations/missing/turns"))).toBe("404 not_found");
    expect(errorOf(await server.request("POST", `/conversations/${id}/cancel`, { turnId: "t" }))).toBe("404 not_found");
    expect(errorOf(await server.request("POST", "/conversations", { agent: "nobody" }))).toBe("400 invalid_query");
    expect(errorOf(await server.request("POST", `/conversations/${id}/prompts`, { id: "p", text: "?" }))).toBe(
      "409 conflict",
    );
  });
});

describe("reading", () => {
  const read = (query, headers) =>
    server.request("GET", `/conversations/${id}/messages?${query}`, undefined, { ...bearer(), ...headers });

  test("cursors go on in the direction in which they began, to a null one", async () => {
    await server.write(id, ...numbered(3), turn("t1", "completed"), turn("t2", "running"));
    const older = (await read(`limit=2&cursor=${(await read("limit=2")).body.cursor}`)).body;
    expect(older).toMatchObject({ messages: [{ id: "m1" }], cursor: null, hasMore: false, asOf: 5 });
    const newer = (await read(`cursor=${(await read("limit=2&after=0")).body.cursor}`)).body;
    expect(newer).toMatchObject({ messages: [{ id: "m3" }], cursor: null, range: { from: 3, to: 3 } });
    const { cursor } = await server.api("GET", `/conversations/${id}/turns?limit=1`);
    expect((await server.api("GET", `/conversations/${id}/turns?cursor=${cursor}`)).turns).toMatchObject([
      { id: "t1" },
    ]);
  });

  test("a cursor is tied to its query, and lives ten minutes", async () => {
    await server.write(id, ...numbered(3));
    const { cursor } = (await read("limit=1&role=user")).body;
    expect((await read(`cursor=${cursor}`)).body.error).toMatchObject({ code: "invalid_query", reason: "mismatched" });
    expect((await read(`cursor=${cursor}&role=user`)).status).toBe(200);
    await server.advanceClock(10 * 60_000);
    expect((await read(`cursor=${cursor}&role=user`)).body.error).toMatchObject({
      code: "invalid_query",
      reason: "expired",
    });
  });

  test("a snapshot grant gives the current state of the messages up to its watermark, under its filter", async () => {
    await server.write(id, put("a", "a"), reply("b", "b"), put("c", "c"));
    const socket = await TestSocket.open(server.url, bearer());
    const snapshot = { "rejoin-snapshot": (await socket.subscribe(id, { roles: ["user"] })).snapshotGrant };
    socket.ws.close();
    await server.write(id, edit("a", { text: "edited" }), put("d", "d"));
    const { messages, range } = (await read("", snapshot)).body;
    expect([texts(messages), range]).toEqual([["edited", "c"], { from: 1, to: 3 }]);
    expect((await read("role=assistant", snapshot)).body.messages).toEqual([]);
    expect((await read("around=d", snapshot)).status).toBe(404);
  });
});

test("the model's key is never given back, and does not follow the URL to another host", async () => {
  const set = (url, key) => server.api("PUT", "/settings/model", { url, model: "m", key });
  const saved = await set("http://127.0.0.1:1/v1", "sk-secret");
  expect(saved).toEqual({
    endpoint: { url: "http://127.0.0.1:1/v1", model: "m", hasKey: true },
    fromEnvironment: false,
  });
  expect(JSON.stringify(await server.api("GET", "/agents"))).not.toContain("sk-secret");
  expect((await set("http://127.0.0.1:1/v2")).endpoint.hasKey).toBe(true);
  expect((await set("http://127.0.0.1:9/v1")).endpoint.hasKey).toBe(false);
  await server.api("DELETE", "/settings/model");
  expect((await server.api("GET", "/agents")).agents).toMatchObject([{ id: "demo", label: "Scripted demo" }]);
});
