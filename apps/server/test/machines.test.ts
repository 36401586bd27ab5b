import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  ClaudeLines,
  COMMAND,
  endChild,
  isRunning,
  jsonl,
  MockAgent,
  TestHost,
  TestServer,
  TestViewer,
  texts,
  untilPrinted,
  writeTo,
} from "@rejoin/testing";
import { spawn as spawnPty } from "node-pty";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";

let server, agent, laptop;
beforeAll(async () => {
  [agent, server] = await Promise.all([MockAgent.start(), TestServer.start()]);
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: agent.command });
  laptop = await TestHost.add(server, "laptop");
});
afterAll(async () => {
  await laptop.destroy();
  await server.destroy("SIGTERM");
  agent.close();
});

const keyOf = (host) => JSON.parse(readFileSync(join(host.dataDir, "host-pairing.json"), "utf8")).key;
const prompt = (id, text) => server.api("POST", `/conversations/${id}/prompts`, { id: text, text });
const statuses = (id) =>
  expect.poll(async () => (await server.turns(id)).map(({ status, held }) => (held ? "held" : status)));

test("a chat runs in the chosen machine's folder, which can be browsed and is then a recent one", async () => {
  for (const name of ["app", ".hidden", "b 10", "b 9"]) mkdirSync(join(laptop.home, "code", name), { recursive: true });
  const listed = await server.api("GET", `/hosts/${laptop.id}/folders?path=~/code`);
  expect(listed).toMatchObject({ parent: laptop.home, names: ["app", "b 9", "b 10", ".hidden"] });
  const missing = await server.request("POST", "/conversations", {
    agent: "mock",
    hostId: laptop.id,
    workspace: "~/none",
  });
  expect(missing.body.error.message).toBe("There is no folder ~/none.");

  const { conversation } = await server.api("POST", "/conversations", {
    agent: "mock",
    hostId: laptop.id,
    workspace: "~/code/app",
  });
  const workspace = join(laptop.home, "code/app");
  expect(conversation).toMatchObject({ hostId: laptop.id, host: "laptop", workspace });
  await prompt(conversation.id, "Go");
  const { process, finish } = await agent.prompts.take();
  expect([process.cwd, process.env.HOME, process.env.REJOIN_TOKEN]).toEqual([workspace, laptop.home, undefined]);
  finish();
  expect((await server.api("GET", `/coding-agents?hostId=${laptop.id}`)).workspaces).toEqual([laptop.home, workspace]);
});

test("a code pairs one machine once, and its line can be run again there", async () => {
  const thief = new TestServer({ REJOIN_URL: server.url, REJOIN_TOKEN: laptop.env.REJOIN_TOKEN });
  onTestFinished(() => thief.destroy());
  expect(await thief.command(["host"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("has been used"),
  });
  const twice = await thief.command(["host"], laptop.env);
  expect(twice).toMatchObject({ code: 1, stderr: expect.stringContaining("A host is running on") });
  expect((await server.request("POST", "/hosts", { name: "laptop" })).status).toBe(409);

  const id = await server.create({ agent: "mock", hostId: laptop.id });
  await laptop.stop("SIGTERM");
  await laptop.until("offline");
  await prompt(id, "Later");
  await statuses(id).toEqual(["queued"]);
  expect(await server.api("GET", `/conversations/${id}/session`)).toMatchObject({ otherHost: "laptop" });
  expect((await server.request("GET", `/hosts/${laptop.id}/folders`)).body.error.message).toBe(
    "laptop is not connected.",
  );
  await laptop.start();
  (await agent.prompts.take()).say("Here").finish();
  await statuses(id).toEqual(["completed"]);
});

test("its transcripts are backed up, restored and repaired there", async () => {
  const lines = new ClaudeLines();
  const path = writeTo(join(laptop.home, ".claude/projects/-app", `${lines.id}.jsonl`), lines.chat("one", "two"));
  const { roots } = await server.api("GET", `/imports?hostId=${laptop.id}`);
  await server.api("PUT", "/imports/roots", { hostId: laptop.id, roots: roots.filter(({ exists }) => exists) });
  const transcript = async () => (await server.request("GET", `/transcripts/${lines.id}`)).body;
  await expect.poll(transcript).toMatchObject({ followed: true, restoreHost: "laptop" });
  const { conversationId } = await transcript();
  await expect
    .poll(() => server.api("GET", `/conversations/${conversationId}`))
    .toMatchObject({ conversation: { host: "laptop" } });
  expect((await server.api("GET", "/imports")).asked).toBe(false);

  const whole = readFileSync(path, "utf8");
  rmSync(path);
  await expect.poll(transcript).toMatchObject({ disk: "gone" });
  expect(await server.api("POST", "/transcripts/restore-all")).toEqual({ restored: 1, failed: [] });
  const { places } = await transcript();
  const restored = places.filter(({ present }) => present).map((place) => join(place.root, place.path));
  expect([restored.map((one) => readFileSync(one, "utf8")), existsSync(join(server.home, ".claude"))]).toEqual([
    [whole],
    false,
  ]);
  expect((await server.api("GET", `/conversations/${conversationId}/session`)).agent).toBe("claude");

  const orphan = lines.user("three", { parentUuid: "lost", timestamp: "2031-01-01T00:00:00.000Z" });
  appendFileSync(restored[0], jsonl(orphan));
  await expect.poll(async () => (await transcript()).problems).toHaveLength(1);
  await server.api("POST", `/transcripts/${lines.id}/repair`);
  await expect.poll(async () => (await transcript()).problems).toEqual([]);
});

test("rejoin run there needs no token, and its key opens no other machine's pane", async () => {
  const { REJOIN_URL: _url, REJOIN_TOKEN: _token, ...env } = laptop.env;
  const terminal = spawnPty(process.execPath, [COMMAND, "run", "echo at $HOME; cat"], { cwd: laptop.home, env });
  onTestFinished(() => isRunning(terminal.pid) && terminal.kill("SIGKILL"));
  let shown = "";
  terminal.onData((text) => {
    shown += text;
  });
  await expect.poll(() => shown).toContain(`at ${laptop.home}`);
  expect((await server.api("GET", "/tree")).conversations.flatMap(({ panes }) => panes)).toMatchObject([
    { host: "laptop" },
  ]);

  const id = await server.create({ workspace: server.home });
  const { pane } = await server.api("POST", `/conversations/${id}/panes`, { pane: "main" });
  const viewer = await TestViewer.open({ url: server.url, token: keyOf(laptop) }, pane.id);
  await viewer.closed;
  expect(viewer.frames).toEqual([{ type: "ended", error: "This pane has been closed." }]);
  const asHost = await server.request("GET", "/conversations", undefined, { authorization: `Bearer ${keyOf(laptop)}` });
  expect(asHost.status).toBe(403);
});

test("a second host with a copy of the key waits, and takes nothing from the first", async () => {
  const id = await server.create({ agent: "mock", hostId: laptop.id });
  await prompt(id, "Go");
  const running = await agent.prompts.take();
  const clone = new TestServer();
  writeTo(join(clone.dataDir, "host-pairing.json"), readFileSync(join(laptop.dataDir, "host-pairing.json")));
  const child = clone.spawn(["host"]);
  onTestFinished(() => endChild(child, "SIGTERM").then(() => clone.destroy()));
  await untilPrinted(child, /Another host is connected as laptop/);
  running.finish();
  await statuses(id).toEqual(["completed"]);
  expect(await clone.command(["doctor"])).toMatchObject({ code: 0, stdout: expect.stringContaining('is "laptop" to') });
});

test("a machine that is removed is cut off at once, and what waited for it is held", async () => {
  const old = await TestHost.add(server, "old");
  onTestFinished(() => old.destroy());
  const key = keyOf(old);
  const id = await server.create({ agent: "mock", hostId: old.id });
  await prompt(id, "first");
  const running = (await agent.prompts.take()).say("so far");
  await expect.poll(async () => texts(await server.messages(id))).toContain("so far");
  await prompt(id, "second");

  await server.api("DELETE", `/hosts/${old.id}`);
  await statuses(id).toEqual(["interrupted", "held"]);
  await expect.poll(() => [old.child.exitCode, isRunning(running.process.pid)]).toEqual([1, false]);
  const again = new WebSocket(`${server.url}/ws/host`, { headers: { authorization: `Bearer ${key}` } });
  expect(await new Promise((resolve) => again.on("close", resolve))).toBe(4401);

  await server.api("POST", `/conversations/${id}/panes`, { pane: "main" });
  renameSync(old.home, `${old.home}-gone`);
  const refused = await server.request("POST", `/conversations/${id}/prompts`, { id: "third", text: "third" });
  renameSync(`${old.home}-gone`, old.home);
  expect(refused.body.error.message).toMatch(/^old has been removed, and .+ has no folder/);

  const heir = await TestHost.add(server, "old");
  onTestFinished(() => heir.destroy());
  expect((await server.api("GET", `/conversations/${id}`)).conversation.hostId).toBe(heir.id);
  const [own] = (await server.api("GET", "/hosts")).hosts;
  expect((await server.request("DELETE", `/hosts/${own.id}`)).status).toBe(409);
});
