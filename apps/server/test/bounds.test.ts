import { once } from "node:events";
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { MAX_BODY_BYTES, MAX_GUEST_CREDENTIALS } from "@rejoin/protocol";
import { createDatabase, listenOnLoopback, ManualClock, put, TestServer, TestSocket } from "@rejoin/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { readBody, SILENCE_MS } from "../src/http/read-body.ts";

const MIB = 1024 * 1024;
const BUSY = { code: "rate_limited", reason: "intake", retryable: true };

let server;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(() => server.destroy());

const bearer = (token) => ({ authorization: `Bearer ${token}` });

async function newGuest() {
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  const headers = bearer(token);
  const call = (method, path, body) => server.request(method, path, body, headers);
  const { id } = (await call("POST", "/conversations", { agent: "demo" })).body.conversation;
  const path = `/conversations/${id}`;
  /** A write that is padded to a size, and stores next to nothing. */
  const write = (bytes, as = headers) =>
    server.request("POST", `${path}/writes`, JSON.stringify({ ops: [] }).padEnd(bytes), as);
  return { user, headers, call, id, path, write };
}

/** Sends the head of a request, and leaves its body to the test. */
function begin(method, path, headers) {
  const asked = request(`${server.url}/api/v1${path}`, { method, headers, agent: false });
  onTestFinished(() => void asked.destroy());
  asked.on("error", () => {}).flushHeaders();
  const reply = new Promise((resolve) => asked.on("response", resolve)).then(async (response) => ({
    retryAfter: response.headers["retry-after"],
    ...(await json(response)),
  }));
  return Object.assign(asked, { reply });
}

/** Begins three of which two fit, so the refusal shows that the others have their room. Gives those. */
async function fill(beginOne) {
  const all = [beginOne(), beginOne(), beginOne()];
  const [refused, reply] = await Promise.race(all.map(async (one) => [one, await one.reply]));
  expect(reply).toMatchObject({ error: BUSY, retryAfter: "1" });
  return all.filter((one) => one !== refused);
}

test("slow large bodies keep out only that user's other large ones, until they end", async () => {
  const { headers, path, write } = await newGuest();
  const [first, second] = await fill(() =>
    begin("POST", `${path}/writes`, { ...headers, "content-length": MAX_BODY_BYTES }),
  );
  expect((await write(100)).status).toBe(200);
  expect((await (await newGuest()).write(MAX_BODY_BYTES)).status).toBe(200);

  second.destroy();
  await expect.poll(() => write(MAX_BODY_BYTES).catch(() => ({}))).toMatchObject({ status: 200 });
  first.end(JSON.stringify({ ops: [put("m", "Slow")] }).padEnd(MAX_BODY_BYTES));
  expect(await first.reply).toMatchObject({ seq: 1 });
});

test("with uploads taking all the room, medium and small requests still pass, and so do an app's users", async () => {
  const { headers, call, path, write } = await newGuest();
  await fill(() => begin("PUT", `${path}/attachments/a?name=a`, { ...headers, "content-length": 20 * MIB }));
  expect((await write(MIB)).status).toBe(200);
  const { token } = (await call("POST", `${path}/tokens`, { access: "write" })).body;
  expect((await write(2 * MIB, bearer(token))).status).toBe(200);

  const medium = Array.from({ length: 9 }, () =>
    begin("POST", `${path}/writes`, { ...headers, "content-length": MIB }),
  );
  expect(await Promise.race(medium.map(({ reply }) => reply))).toMatchObject({ error: BUSY });
  expect((await write(100)).status).toBe(200);
});

test("bodies of no declared length are bounded too", async () => {
  const { headers, path } = await newGuest();
  const [first] = await fill(() => {
    const asked = begin("POST", `${path}/writes`, headers);
    asked.write(" ".repeat(2 * MIB));
    return asked;
  });
  first.end(JSON.stringify({ ops: [put("m", "Chunked")] }));
  expect(await first.reply).toMatchObject({ seq: 1 });
});

test("a sender that falls silent is hung up on, and one that is only slow is not", async () => {
  const clock = new ManualClock();
  const http = createServer();
  onTestFinished(() => void http.close());
  const asked = request(`http://127.0.0.1:${await listenOnLoopback(http)}`, { method: "POST", agent: false });
  asked.on("error", () => {}).flushHeaders();
  const [incoming] = await once(http, "request");
  const reading = readBody(incoming, { maxBytes: 100, clock });
  for (const text of "abc") {
    clock.advance(SILENCE_MS - 1);
    asked.write(text);
    await expect.poll(() => clock.pending).toEqual([SILENCE_MS]);
  }
  clock.advance(SILENCE_MS);
  await expect(reading).rejects.toThrow("aborted");
});

test("unfinished frames on many sockets share their user's room, and pings do not hide them", async () => {
  const { headers, id, write } = await newGuest();
  const sockets = await Promise.all([1, 2, 3, 4].map(() => TestSocket.open(server.url, headers)));
  const [idle, ...senders] = sockets;
  onTestFinished(() => sockets.forEach(({ ws }) => void ws.terminate()));
  for (const { ws } of senders) {
    for (let part = 0; part < 15; part++) {
      ws.send(" ".repeat(MIB), { fin: false });
      ws.ping();
    }
  }
  const closed = await Promise.race(senders.map((one) => one.closed.then(() => one)));
  await idle.ping();
  expect((await write(100)).status).toBe(200);
  for (const socket of senders.filter((one) => one !== closed)) {
    socket.send({ type: "write", id: "w", conversationId: id, ops: [] });
    expect(await socket.take("w", "written", "error")).toMatchObject({ type: "written" });
  }
  expect((await write(MAX_BODY_BYTES)).status).toBe(200);
});

test("one socket that sends large writes as fast as it can is slowed down, and not closed", async () => {
  const { headers, id } = await newGuest();
  const socket = await TestSocket.open(server.url, headers);
  onTestFinished(() => socket.ws.terminate());
  const frame = { type: "write", conversationId: id, ops: [], padding: "字".repeat(2 * MIB) };
  for (let n = 0; n < 8; n++) socket.send({ ...frame, id: `${n}` });
  expect(await Promise.race([socket.take("7", "written", "error"), socket.closed])).toMatchObject({ type: "written" });
});

test("a guest's socket past the limit is refused, until another closes", async () => {
  const { headers } = await newGuest();
  const open = () => TestSocket.open(server.url, headers);
  const sockets = await Promise.all(Array.from({ length: 256 }, open));
  onTestFinished(() => sockets.forEach(({ ws }) => void ws.terminate()));
  await expect(open()).rejects.toThrow("429");
  sockets[0].ws.terminate();
  await expect
    .poll(() =>
      open().then(
        (socket) => sockets.push(socket),
        () => 0,
      ),
    )
    .toBe(257);
});

test("the owner sees and sets a guest's quota, and a guest who is over it can still stop a turn", async () => {
  const { user, call, path } = await newGuest();
  const quota = `/users/${user.id}/quota`;
  const { turnId } = (await call("POST", `${path}/prompts`, { id: "p", text: "Hello" })).body;
  expect((await server.api("GET", "/quotas")).quotas).toContainEqual({
    ...{ userId: user.id, limitBytes: 1024 * MIB },
    usedBytes: expect.toSatisfy((bytes) => bytes > 0),
  });
  expect((await call("PUT", quota, { limitBytes: null })).status).toBe(403);
  expect((await server.request("PUT", "/users/owner/quota", { limitBytes: 1 })).status).toBe(409);

  await server.api("PUT", quota, { limitBytes: 1024 });
  expect((await call("GET", "/quota")).body).toMatchObject({ limitBytes: 1024 });
  const refusal = { status: 413, body: { error: { reason: "quota", retryable: false } } };
  expect(await call("POST", `${path}/prompts`, { id: "q", text: "More" })).toMatchObject(refusal);
  expect((await call("POST", `${path}/prompts`, { id: "p", text: "Hello" })).body).toMatchObject({ turnId });
  expect((await call("POST", `${path}/cancel`, { turnId })).status).toBe(200);
});

test("a guest who holds the most devices, tokens and links gets no more, until one is revoked", async () => {
  const { call } = await newGuest();
  const newToken = () => call("POST", "/tokens", { label: "Script" });
  const { secretId } = (await newToken()).body;
  for (let held = 2; held < MAX_GUEST_CREDENTIALS; held++) {
    expect((await call("POST", "/sign-in-links", {})).status).toBe(200);
  }
  const refused = { error: { code: "too_large", message: expect.stringContaining("Revoke") } };
  expect((await newToken()).body).toMatchObject(refused);
  expect((await call("POST", "/sign-in-links", {})).body).toMatchObject(refused);

  await call("DELETE", `/credentials/${secretId}`);
  expect((await newToken()).status).toBe(200);
});
