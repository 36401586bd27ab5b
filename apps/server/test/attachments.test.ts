import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { MAX_ATTACHMENT_BYTES } from "@rejoin/protocol";
import { createDatabase, MockModel, makePng, runSql, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

let server;
let model;
beforeAll(async () => {
  model = await MockModel.start();
  server = await TestServer.start(model.env);
});
afterAll(async () => {
  await server.destroy();
  model.close();
});

const urlOf = (id, attachmentId, on = server) => `${on.url}/api/v1/conversations/${id}/attachments/${attachmentId}`;
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const download = (id, attachmentId, { on = server, token = on.token } = {}) =>
  fetch(urlOf(id, attachmentId, on), { headers: bearer(token) });
const bytesOf = async (reply) => Buffer.from(await (await reply).arrayBuffer());

async function upload(id, attachmentId, body, { name = "a.txt", type = "text/plain", token = server.token } = {}) {
  const reply = await fetch(`${urlOf(id, attachmentId)}?${new URLSearchParams({ name })}`, {
    ...{ method: "PUT", body, duplex: "half" },
    headers: { ...bearer(token), "content-type": type },
  });
  return { status: reply.status, ...(await reply.json()) };
}

test("an upload comes back whole, can be repeated, and cannot be replaced", async () => {
  const id = await server.create({ agent: "model" });
  const bytes = randomBytes(MAX_ATTACHMENT_BYTES);
  const attachment = { id: "a", name: "a.txt", mediaType: "application/zip", size: bytes.length };
  for (const _ of [1, 2])
    expect(await upload(id, "a", bytes, { type: "application/zip" })).toMatchObject({ attachment });
  expect((await upload(id, "a", "other")).error.code).toBe("conflict");
  expect((await bytesOf(download(id, "a"))).equals(bytes)).toBe(true);

  expect((await upload(id, "empty", "")).attachment.size).toBe(0);
  expect(await bytesOf(download(id, "empty"))).toHaveLength(0);
});

test("bad uploads and prompts are refused with their cause", async () => {
  const [id, demo] = [await server.create({ agent: "model" }), await server.create({ agent: "demo" })];
  const tooLarge = new Blob([Buffer.alloc(MAX_ATTACHMENT_BYTES + 1)]);
  for (const body of [tooLarge, tooLarge.stream()]) {
    expect((await upload(id, "a", body)).error.message).toBe('"a.txt" is over the limit of 20 MB.');
  }
  expect((await upload(id, "a", "x", { type: "nonsense" })).error.message).toContain("media type");
  expect((await upload(id, "a", "x", { name: "n".repeat(256) })).error.field).toBe("name");

  await upload(id, "zip", "x", { name: "all.zip", type: "application/zip" });
  for (const half of ["one", "two"]) await upload(id, half, "x".repeat(600_000), { name: half });
  await upload(demo, "a", "x");
  const refusal = async (to, fields) =>
    (await server.request("POST", `/conversations/${to}/prompts`, { id: "p", ...fields })).body.error.message;
  expect(await refusal(id, { text: " ", attachments: [] })).toContain("blank");
  expect(await refusal(id, { attachments: ["a"] })).toContain("has not been uploaded");
  expect(await refusal(id, { attachments: ["zip"] })).toContain('cannot read "all.zip"');
  expect(await refusal(id, { attachments: ["one", "two"] })).toContain(
    '"two" does not fit. The model takes 1 MB of text',
  );
  expect(await refusal(demo, { attachments: ["a"] })).toBe("The demo takes no attachments.");
  expect(await server.messages(id)).toEqual([]);
});

test("only readers fetch one, and only writers add one", async () => {
  const [id, other] = [await server.create(), await server.create()];
  await upload(id, "a", "secret");
  const { user, token: member } = await server.api("POST", "/users", { name: "guest" });
  const may = async (token) => [
    (await download(id, "a", { token })).status,
    (await upload(id, "b", "x", { token })).status,
  ];
  const mint = async (of, access) => (await server.api("POST", `/conversations/${of}/tokens`, { access })).token;
  expect(await may("wrong")).toEqual([401, 401]);
  expect(await may(member)).toEqual([404, 404]);
  await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "read" });
  expect(await may(member)).toEqual([200, 403]);
  expect(await may(await mint(id, "read"))).toEqual([200, 403]);
  expect(await may(await mint(id, "write"))).toEqual([200, 200]);
  expect(await may(await mint(other, "write"))).toEqual([404, 404]);
  expect((await download(other, "a")).status).toBe(404);
});

test("markup and scripts are served as downloads, and any name stays text", async () => {
  const id = await server.create();
  const name = '../"ré\r\nsumé"\0\u202e 🙂.html';
  for (const [index, type] of ["text/html", "image/svg+xml", "text/javascript"].entries()) {
    expect((await upload(id, index, "<b>", { name, type })).attachment.name).toBe(name);
    expect(Object.fromEntries((await download(id, index)).headers)).toMatchObject({
      "content-type": type.replace("javascript", "plain"),
      "content-disposition": expect.stringMatching(/^attachment; [^/]+%F0%9F%99%82\.html$/),
      "content-security-policy": "sandbox; default-src 'none'",
      "x-content-type-options": "nosniff",
    });
  }
});

test("attachments are in exports and archives, once, and go with their last conversation", async () => {
  const png = makePng(400, 400);
  const ids = [await server.create({ agent: "model" }), await server.create({ agent: "model" })];
  for (const id of ids) {
    await upload(id, "a", png, { name: "[shot].png", type: "image/png" });
    await server.api("POST", `/conversations/${id}/prompts`, { id: "p", attachments: ["a"] });
    (await model.calls.take()).say("Noise").finish();
  }
  const attachment = { id: "a", name: "[shot].png", mediaType: "image/png", size: png.length };
  const exported = JSON.parse((await server.command(["export", ids[0], "--format", "json"])).stdout);
  expect(exported.conversation.title).toBe("[shot].png");
  expect(exported.messages[0]).toMatchObject({ text: "", data: { attachments: [attachment] } });
  expect(exported.attachments).toEqual([{ ...attachment, base64: png.toString("base64") }]);

  const markdown = await fetch(`${server.url}/api/v1/conversations/${ids[0]}/export`, {
    headers: bearer(server.token),
  });
  const lines = (await markdown.text()).split("\n");
  expect(lines).toContain("![\\[shot\\].png][attachment-a]");
  expect(lines.includes(`[attachment-a]: data:image/png;base64,${png.toString("base64")}`)).toBe(true);

  const archive = join(server.home, "all.jsonl.gz");
  expect(await server.command(["backup", archive])).toMatchObject({ code: 0 });
  const url = await createDatabase();
  const on = new TestServer({ REJOIN_DATABASE_URL: url });
  onTestFinished(() => on.destroy());
  expect(await on.command(["backup", "--load", archive])).toMatchObject({ code: 0 });
  await on.start();
  const stored = async () => Number((await runSql(url, "select sum(length(bytes)) from content_parts"))[0].sum);
  const before = await stored();
  await on.api("DELETE", `/conversations/${ids[0]}`);
  expect((await bytesOf(download(ids[1], "a", { on }))).equals(png)).toBe(true);
  expect((await download(ids[0], "a", { on })).status).toBe(404);
  await on.api("DELETE", `/conversations/${ids[1]}`);
  expect(before - (await stored())).toBe(png.length);
}, 120_000);
