import { append, begin, edit, makePng, reply, TestServer } from "@rejoin/testing";
import sharp from "sharp";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startClient } from "./test-client.ts";

const LONG = "x".repeat(5000);
let server;
beforeAll(async () => {
  server = await TestServer.start();
});
afterAll(() => server.destroy());

const image = (id, bytes) =>
  reply(id, "", { kind: "image", data: { mediaType: "image/png", base64: bytes.toString("base64") } });
const get = (path, token = server.token) =>
  fetch(`${server.url}/api/v1${path}`, { headers: { authorization: `Bearer ${token}` } });

test("a brief reader is spared what is folded away, in pages and frames, and any other gets it whole", async () => {
  const id = await server.create();
  const tool = { kind: "tool", data: { name: "Read", state: "completed", output: LONG } };
  const diff = { kind: "diff", data: { path: "a", oldText: null, newText: LONG } };
  await server.write(id, reply("tool", "", tool), reply("diff", "", diff));
  const [brief, whole] = [(await startClient(server, { brief: true })).view(id), (await startClient(server)).view(id)];
  await Promise.all([brief.untilPhase("live"), whole.untilPhase("live")]);
  await server.write(
    id,
    image("image", makePng(200, 200)),
    reply("text", LONG),
    begin("thought", { kind: "reasoning", text: LONG }),
  );
  await server.write(id, append("thought", "!"));
  await brief.untilShown(["", "", "", LONG, `${LONG}!`]);
  await server.write(id, edit("thought", { status: "complete" }));
  await brief.untilShown(["", "", "", LONG, "…"]);

  const { rows } = brief.sync.snapshot.messages;
  expect(rows.map(({ isBrief }) => isBrief)).toEqual([true, true, true, undefined, true]);
  expect(rows.slice(0, 3).map(({ data }) => data)).toEqual([
    { name: "Read", state: "completed" },
    { path: "a", oldText: null, newText: "…" },
    { mediaType: "image/png", base64: "" },
  ]);
  await expect.poll(() => whole.sync.snapshot.messages.rows).toEqual(await server.messages(id));
  expect((await get(`/conversations/${id}/messages`)).headers.get("content-encoding")).toBe("gzip");
});

test("a large frame comes in parts, even with an emoji across two of them", async () => {
  const id = await server.create();
  const { proxy, view } = await startClient(server);
  const { untilShown } = view(id);
  await untilShown([]);
  const texts = ["😀".repeat(50_000), `.${"😀".repeat(50_000)}`];
  for (const [index, text] of texts.entries()) await server.write(id, reply(`m${index}`, text));
  await untilShown(texts);
  expect(proxy.fromServer.filter(({ type }) => type === "part").length).toBeGreaterThanOrEqual(4);
});

test("a picture comes at the size asked for, only to its readers, and only from a real image", async () => {
  const id = await server.create();
  const png = makePng(400, 200);
  await server.write(
    id,
    image("png", png),
    image("svg", Buffer.from('<svg width="9" height="9"/>')),
    reply("text", ""),
  );
  const path = `/conversations/${id}/pictures/message`;
  const bytesOf = async (query) => Buffer.from(await (await get(`${path}/png${query}`)).arrayBuffer());
  expect(await sharp(await bytesOf("?width=100&height=100")).metadata()).toMatchObject({ width: 100, height: 50 });
  expect(await sharp(await bytesOf("?height=999")).metadata()).toMatchObject({ width: 400, format: "webp" });
  expect((await bytesOf("")).equals(png)).toBe(true);
  const { token } = await server.api("POST", "/users", { name: "Stranger" });
  const refusals = [
    get(`${path}/png`, token),
    get(`${path}/text`),
    get(`${path}/svg?width=9`),
    get(`${path}/png?width=9999`),
  ];
  expect((await Promise.all(refusals)).map(({ status }) => status)).toEqual([404, 404, 409, 400]);
});
