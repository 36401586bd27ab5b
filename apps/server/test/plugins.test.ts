import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { append, begin, endChild, put, reply, TestServer, TestSocket, untilPrinted } from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";

let server;
let id;
beforeAll(async () => {
  server = await TestServer.start();
});
afterAll(() => server.destroy());
beforeEach(async () => {
  id = await server.create();
});

const bearer = () => ({ authorization: `Bearer ${server.token}` });
const bind = (plugin, conversationId = id) => server.request("POST", `/plugins/${plugin}/bindings`, { conversationId });
const read = (path, grant) => server.request("GET", path, undefined, { ...bearer(), "rejoin-snapshot": grant });

async function install(pluginId, capabilities = ["read:messages"], script = "") {
  const manifest = { id: pluginId, title: "Test", entry: "panel.js", capabilities };
  return (await server.api("POST", "/plugins", { manifest, script, style: "" })).plugin;
}

async function mount(plugin) {
  const socket = await TestSocket.open(server.url, bearer());
  const { binding } = (await bind(plugin)).body;
  return { socket, binding, ...(await socket.subscribe(id, { sub: "s", binding })) };
}

test("frames and pages give a panel the same safe view", async () => {
  const { socket } = await mount("usage");
  const hidden = { secret: "secret" };
  await server.write(
    id,
    begin("context", { role: "user", kind: "context" }),
    put("system", "secret", { role: "system" }),
  );
  await server.write(id, append("context", "secret"), put("prompt", "shown", { data: hidden }));
  await server.write(id, reply("tool", "", { kind: "tool", data: { name: "ls", state: "running", ...hidden } }));
  await server.api("PATCH", `/conversations/${id}`, { title: "secret" });
  const head = await server.write(id, { type: "turn.put", turn: { id: "t", status: "failed", error: "secret" } });

  const changes = await socket.changes("s", 0, head);
  const { snapshotGrant } = await mount("usage");
  const { messages } = (await read(`/conversations/${id}/messages`, snapshotGrant)).body;
  const { turns } = (await read(`/conversations/${id}/turns`, snapshotGrant)).body;
  expect(changes.map((change) => change.message ?? change.turn)).toEqual([...messages, ...turns]);
  expect(messages.map(({ data }) => data)).toEqual([null, { name: "ls", state: "running" }]);
  expect(messages.map(({ userId }) => userId)).toEqual([null, null]);
  expect(JSON.stringify(changes)).not.toContain("secret");
});

test("a panel's tokens are good for its own conversation and plugin alone", async () => {
  const { socket, binding, snapshotGrant, resumeGrant } = await mount("usage");
  const other = await server.create();
  expect(await socket.subscribe(other, { binding })).toMatchObject({ error: { code: "invalid_query" } });
  expect((await read(`/conversations/${other}/messages`, snapshotGrant)).status).toBe(400);
  expect(await socket.subscribe(id, { resumeGrant })).toMatchObject({ disposition: "replaced" });
  await server.advanceClock(10 * 60_000);
  expect(await socket.subscribe(id, { binding })).toMatchObject({ error: { reason: "expired" } });
});

test("reading needs the capability", async () => {
  await install("blind", []);
  expect((await bind("blind")).body.error).toMatchObject({
    code: "forbidden",
    message: expect.stringContaining("read:messages"),
  });
});

test.each([
  ["disabled", (plugin) => server.api("PATCH", `/plugins/${plugin}`, { enabled: false })],
  ["removed", (plugin) => server.api("DELETE", `/plugins/${plugin}`)],
  ["replaced", (plugin) => install(plugin, ["read:messages"], "new")],
])("a plugin that is %s loses its subscriptions and tokens for good", async (name, end) => {
  const { panelPath } = await install(name);
  const { socket, binding, snapshotGrant } = await mount(name);
  await end(name);
  await socket.take("s", "removed");
  expect((await fetch(server.url + panelPath)).status).toBe(404);

  await install(name);
  await server.api("PATCH", `/plugins/${name}`, { enabled: true });
  expect(await socket.subscribe(id, { binding })).toMatchObject({ error: { code: "not_found" } });
  expect((await read(`/conversations/${id}/messages`, snapshotGrant)).status).toBe(404);
});

test("storage is small, and apart for each plugin and user", async () => {
  const store = (body) => server.request("PATCH", "/plugins/usage/storage", body);
  await store({ key: "kept", value: { a: "\0" } });
  await store({ key: "gone", value: 1 });
  await store({ key: "gone" });
  expect((await store({ key: "kept", value: "x".repeat(65_536) })).status).toBe(413);
  const { token } = await server.api("POST", "/users", { name: "Guest" });
  const guests = await server.request("GET", "/plugins/usage/storage", undefined, { authorization: `Bearer ${token}` });
  expect([
    await server.api("GET", "/plugins/usage/storage"),
    await server.api("GET", "/plugins/prompt-history/storage"),
    guests.body,
  ]).toEqual([{ values: { kept: { a: "\0" } } }, { values: {} }, { values: {} }]);
});

test("the commands create, add, list, disable, enable and remove", async () => {
  const plugin = (...args) => server.command(["plugin", ...args]);
  const folder = join(server.home, "my-panel");
  expect(await plugin("add", folder)).toMatchObject({ code: 1, stderr: expect.stringContaining("no manifest.json") });
  await plugin("create", folder);
  expect((await plugin("add", folder)).stdout).toBe("Added my-panel: My panel (enabled, read:messages)\n");
  await plugin("disable", "my-panel");
  expect((await plugin("list")).stdout).toContain("my-panel: My panel (disabled");
  expect(JSON.parse((await plugin("enable", "my-panel", "--json")).stdout).plugin.enabled).toBe(true);
  await plugin("remove", "my-panel");
  expect((await plugin("list")).stdout).not.toContain("my-panel");
  expect(await plugin("remove", "usage")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ships with Rejoin"),
  });
});

test("a plugin that is removed while `plugin dev` watches it stays gone", async () => {
  const folder = join(server.home, "watched");
  await server.command(["plugin", "create", folder]);
  const dev = server.spawn(["plugin", "dev", folder]);
  onTestFinished(() => endChild(dev, "SIGTERM"));
  await untilPrinted(dev, /Watching/);
  await server.api("DELETE", "/plugins/watched");
  const [answered, exited] = [untilPrinted(dev, /Installed|has been removed/), once(dev, "exit")];
  appendFileSync(join(folder, "panel.tsx"), "\n");
  await answered;
  expect((await server.api("GET", "/plugins")).plugins.map((plugin) => plugin.id)).not.toContain("watched");
  expect((await exited)[0]).toBe(0);
});

test("a restart keeps a bundled plugin disabled, and keeps the others' bindings good", async () => {
  await server.api("PATCH", "/plugins/usage", { enabled: false });
  const { binding } = (await bind("prompt-history")).body;
  await server.stop("SIGKILL");
  await server.start();
  const socket = await TestSocket.open(server.url, bearer());
  expect([(await bind("usage")).status, (await socket.subscribe(id, { binding })).type]).toEqual([404, "subscribed"]);
});
