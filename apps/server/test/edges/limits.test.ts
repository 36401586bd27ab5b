import { once } from "node:events";
import { request } from "node:http";
import {
  ClientFrame,
  MAX_BODY_BYTES,
  MAX_ENTRIES,
  MAX_MESSAGE_BYTES,
  MAX_OPS_PER_WRITE,
  MAX_SUBSCRIPTIONS_PER_SOCKET,
} from "@rejoin/protocol";
import { numbered, put } from "@rejoin/testing";
import { describe, expect, test } from "vitest";
import { bearer, shareServer } from "./edge-rig.ts";

const rig = shareServer();

/** Sends only `bytes` of a body, and never ends it. */
async function refusalAfter(bytes, path, headers) {
  const asked = request(`${rig.server.url}/api/v1${path}`, { method: "POST", headers, agent: false });
  asked.on("error", () => {}).flushHeaders();
  asked.write(Buffer.alloc(bytes, " "));
  const [response] = await once(asked, "response");
  asked.destroy();
  return response.statusCode;
}

test("a body that is too large is refused before it has been sent", async () => {
  const owner = bearer(rig.server.token);
  const huge = { "content-length": MAX_BODY_BYTES + 1 };
  expect(await refusalAfter(0, "/conversations", { ...owner, ...huge })).toBe(413);
  expect(await refusalAfter(MAX_BODY_BYTES + 1, "/conversations", owner)).toBe(413);
  // With no credential, far less is read.
  expect(await refusalAfter(0, "/conversations", {})).toBe(401);
  expect(await refusalAfter(0, "/session", huge)).toBe(413);
  expect(await refusalAfter(5000, "/session", {})).toBe(413);
});

test("a body that breaks off is no error of the server's", async () => {
  for (const sized of [{ "content-length": 100 }, {}]) {
    const headers = { ...bearer(rig.server.token), ...sized, expect: "100-continue" };
    const asked = request(`${rig.server.url}/api/v1/conversations`, { method: "POST", headers, agent: false });
    asked.flushHeaders();
    await once(asked, "continue");
    await new Promise((sent) => asked.write('{"title":', sent));
    await once(asked.destroy(), "error");
  }
});

test("a frame that is too large closes its socket at its header", async () => {
  const whole = await rig.openSocket();
  const header = Buffer.from([0x81, 0xff, 0, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(MAX_BODY_BYTES + 1, 6);
  whole.ws._socket.write(header);
  expect(await whole.closed).toBe(1009);

  const inParts = await rig.openSocket();
  for (let part = 0; part < 3; part++) inParts.ws.send(" ".repeat(MAX_BODY_BYTES / 2), { fin: false });
  expect(await inParts.closed).toBe(1009);
});

describe.for(["HTTP", "a websocket"])("over %s", (way) => {
  async function errorOf(fields) {
    const conversationId = await rig.server.create();
    const text = `{"type":"write","id":"w","conversationId":"${conversationId}",${fields}}`;
    if (way === "HTTP")
      return (await rig.server.request("POST", `/conversations/${conversationId}/writes`, text)).body.error;
    const socket = await rig.openSocket();
    socket.ws.send(text);
    const { error, id } = await socket.frames.take(({ type }) => type === "error" || type === "written");
    socket.ws.terminate();
    return error && { ...error, id };
  }
  const opsOf = (...ops) => `"ops":${JSON.stringify(ops)}`;
  const withData = (json) => opsOf(put("m", "", { data: { a: "here" } })).replace('"here"', () => json);

  // These are not even JSON, so a parser would have said that: the refusal shows that none was set to work.
  test.for([
    ["nesting", () => "[".repeat(MAX_BODY_BYTES - 500)],
    ["tiny elements", () => `[${"{},".repeat(5_000_000)}`],
    ["keys", () => `{${'"a":0,'.repeat(2_000_000)}`],
  ])("a flood of %s is refused before it is parsed", async ([, make]) => {
    const error = await errorOf(withData(make()));
    expect(error).toMatchObject({ code: "too_large", ...(way !== "HTTP" && { id: "w" }) });
  });

  test.for([
    ["too many ops", () => opsOf(...numbered(MAX_OPS_PER_WRITE + 1))],
    ["a huge text", () => opsOf(put("m", "x".repeat(MAX_MESSAGE_BYTES + 1)))],
    ["deep data", () => withData(`${"[".repeat(64)}${"]".repeat(64)}`)],
  ])("a write with %s is too large", async ([, make]) => {
    expect(await errorOf(make())).toMatchObject({ code: "too_large" });
  });

  test("an error does not quote a huge string, and brackets in a string count for nothing", async () => {
    expect((await errorOf(opsOf(put("x".repeat(MAX_MESSAGE_BYTES), "")))).message.length).toBeLessThan(200);
    expect(await errorOf(opsOf(put("a", "\\"), put("b", '\\"[,'.repeat(1_100_000))))).toBeUndefined();
  });
});

test("a flood of roles is refused without a report on each", async () => {
  const roles = Array.from({ length: 500_000 }, (_, n) => n);
  const frame = { type: "subscribe", sub: "s", conversationId: "c", roles };
  expect(ClientFrame.safeParse(frame).error.issues.length).toBeLessThan(10);
  const socket = await rig.openSocket();
  const { error } = await socket.subscribe(rig.bystanderId, { roles });
  expect(error.message).toMatch(/^roles/);
});

test("a flood of subscribes leaves no more than the limit", async () => {
  const conversationId = await rig.server.create();
  const socket = await rig.openSocket();
  for (let n = 0; n < 3000; n++) socket.send({ type: "subscribe", sub: `${n % 1000}`, conversationId });
  expect((await socket.subscribe(conversationId)).error.code).toBe("too_large");
  await expect.poll(async () => Object.keys(await socket.ping())).toHaveLength(MAX_SUBSCRIPTIONS_PER_SOCKET);
});

test("a flood of named entries is refused by their count, before any is looked at", async () => {
  const entries = Object.fromEntries(Array.from({ length: MAX_ENTRIES + 1 }, (_, n) => [`q${n}`, 0]));
  const panes = `/conversations/${await rig.server.create()}/panes`;
  expect((await rig.server.request("POST", panes, { pane: "main", env: entries })).status).toBe(413);
  expect((await rig.server.request("POST", "/plugin-builds", { files: entries })).status).toBe(413);
});
