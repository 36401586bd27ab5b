import { readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { SCROLLBACK_LINES } from "@rejoin/protocol";
import { COMMAND, isRunning, put, TestScreen, TestServer, TestViewer, writeProgram, writeTo } from "@rejoin/testing";
import { spawn } from "node-pty";
import { afterAll, beforeAll, expect, test } from "vitest";
import { withPanes } from "./pane-rig.ts";

let server;
beforeAll(async () => {
  const secrets = { REJOIN_MODEL_URL: "http://127.0.0.1:9/v1", REJOIN_MODEL: "m", REJOIN_MODEL_KEY: "sk-secret" };
  server = await TestServer.start({ SHELL: "/bin/bash", ...secrets });
  writeProgram(server.home, "rejoin", `exec "${process.execPath}" "${COMMAND}" "$@"`);
});
afterAll(() => server.destroy("SIGTERM"));

async function viewedPane() {
  const app = await withPanes(server);
  const paneId = await app.open("main");
  return { app, paneId, viewer: await app.view(paneId) };
}

/** The built command, in a terminal of its own. */
function inTerminal(args, cwd) {
  const env = { ...server.env, DESK: "from the desk", PATH: `${cwd}:${server.env.PATH}` };
  const pty = spawn(process.execPath, [COMMAND, ...args], { cols: 100, rows: 30, cwd, env });
  const screen = new TestScreen();
  pty.onData((data) => screen.terminal.write(data));
  return { pty, screen, exited: new Promise((resolve) => pty.onExit(({ exitCode }) => resolve(exitCode))) };
}

test("a pane outlives its viewers, and a new one gets the screen with bounded scrollback", async () => {
  const { app, paneId, viewer } = await viewedPane();
  await viewer.run("seq 5000");
  viewer.close();
  const second = await app.view(paneId);
  await second.shows(/^4999\n5000$/m);
  await expect.poll(() => second.text.split("\n")).toHaveLength(SCROLLBACK_LINES + 30);
});

test("a pane has the size of whoever typed last", async () => {
  const { app, paneId, viewer: desk } = await viewedPane();
  const phone = await app.view(paneId);
  // Two sockets are read in either order, so each size is seen to arrive.
  phone.send({ type: "resize", cols: 50, rows: 20 });
  await expect.poll(() => desk.terminal.cols).toBe(50);
  desk.send({ type: "resize", cols: 120, rows: 40 });
  await expect.poll(() => phone.terminal.cols).toBe(120);
  for (const viewer of [phone, desk, phone]) await viewer.run("stty size >> sizes");
  expect(app.read("sizes")).toBe("20 50\n40 120\n20 50\n");
  phone.close();
  await expect.poll(() => desk.terminal.cols).toBe(120);
});

test("a flood leaves the chat and Ctrl-C working, and a stalled viewer is sent the screen and not the flood", async () => {
  const { app, paneId, viewer } = await viewedPane();
  const stalled = await app.view(paneId);
  const resume = stalled.stall();
  const received = ({ frames }) => frames.reduce((sum, { data = "" }) => sum + data.length, 0);
  viewer.type(`yes ${"flood ".repeat(15)}\r`);
  await expect.poll(() => received(viewer)).toBeGreaterThan(1_000_000);
  await server.write(app.id, put("m", "still here"));
  viewer.type("\x03");
  await viewer.run("echo calm''ed");

  expect(received(stalled)).toBeLessThan(300_000);
  resume();
  await stalled.shows(/calmed/);
});

test("a pane knows its ids and none of the server's secrets, and its token can set only its own pin", async () => {
  const { app, paneId, viewer } = await viewedPane();
  const splitId = await app.open("split");
  await viewer.run(`env > env; ~/rejoin pane restore "$REJOIN_CONVERSATION_ID" --pane-id "$REJOIN_PANE_ID" 'own pin'`);
  expect(await app.entry()).toMatchObject({ restoreCommand: "own pin" });
  const env = app.read("env");
  expect(env).toContain(`REJOIN_PANE_ID=${paneId}\n`);
  for (const secret of [server.token, "sk-secret"]) expect(env).not.toContain(secret);

  const token = /^REJOIN_TOKEN=(.*)$/m.exec(env)[1];
  const asPane = async (...request) => (await server.request(...request, { authorization: `Bearer ${token}` })).status;
  const other = await withPanes(server);
  await other.open("main");
  expect(await asPane("PUT", `/conversations/${app.id}/pin`, { paneId: splitId, none: true })).toBe(403);
  expect(await asPane("PUT", `/conversations/${other.id}/pin`, { none: true })).toBe(403);
  expect(await asPane("GET", "/conversations", undefined)).toBe(403);
  await expect(TestViewer.open({ url: server.url, token }, paneId)).rejects.toThrow("401");

  await server.api("DELETE", `/conversations/${app.id}/panes/${paneId}`);
  expect(await asPane("PUT", `/conversations/${app.id}/pin`, { none: true })).toBe(401);
});

test("a pane's shell holds no other pane's terminal", async ({ skip }) => {
  skip(process.platform !== "linux", "It reads /proc.");
  await viewedPane();
  const { viewer } = await viewedPane();
  viewer.type("echo shell is $$\r");
  const [, pid] = await viewer.shows(/shell is (\d+)/);
  const held = readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  expect(held.filter((path) => path.endsWith("ptmx"))).toEqual([]);
});

test("panes are the owner's alone, and revoking a credential ends its view", async () => {
  const { app, paneId } = await viewedPane();
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  await server.api("PUT", `/conversations/${app.id}/members/${user.id}`, { access: "write" });
  await expect(TestViewer.open({ url: server.url, token }, paneId)).rejects.toThrow("403");
  for (const [method, path, body] of [
    ["GET", "panes"],
    ["POST", "panes", { pane: "split" }],
    ["PUT", "pin", { command: "id" }],
  ]) {
    const headers = { authorization: `Bearer ${token}` };
    expect((await server.request(method, `/conversations/${app.id}/${path}`, body, headers)).status).toBe(403);
  }

  const own = await server.api("POST", "/tokens", { label: "Phone" });
  const viewer = await TestViewer.open({ url: server.url, token: own.token }, paneId);
  const { credentials } = await server.api("GET", "/credentials");
  await server.api("DELETE", `/credentials/${credentials.find(({ label }) => label === "Phone").id}`);
  expect(await viewer.closed).toBe(4401);
});

test.each([
  ["leaving its shell", ({ viewer }) => viewer.type("\x03exit\r")],
  ["closing it", ({ app, paneId }) => server.api("DELETE", `/conversations/${app.id}/panes/${paneId}`)],
  ["deleting its conversation", ({ app }) => server.api("DELETE", `/conversations/${app.id}`)],
])("%s ends a pane and what it runs", async (_, end) => {
  const pane = await viewedPane();
  pane.viewer.type(`sh -c 'echo job is $$; exec sleep 1000'\r`);
  const [, pid] = await pane.viewer.shows(/job is (\d+)/);
  await end(pane);
  await pane.viewer.closed;
  expect(pane.viewer.frames.at(-1)).toEqual({ type: "ended", error: null });
  await expect.poll(() => isRunning(Number(pid))).toBe(false);
  expect((await pane.app.entry())?.panes ?? []).toEqual([]);
});

test("rejoin run attaches a terminal to a new pane that another device can answer, and detaches", async () => {
  const { workspace } = await withPanes(server);
  const script = 'echo "$DESK, $1?"; read answer; echo "heard $answer in $PWD"';
  const desk = inTerminal(["run", "sh", "-c", script, "--json", "two words"], workspace);
  await desk.screen.shows(/from the desk, two words\?/);

  const [{ panes }] = (await server.api("GET", "/tree")).conversations;
  (await TestViewer.open(server, panes[0].id)).type("yes\r");
  expect((await desk.screen.shows(/heard yes in (\S+)/))[1]).toBe(workspace);
  desk.pty.write("\x1d");
  expect(await desk.exited).toBe(0);

  const again = inTerminal(["pane", "attach", panes[0].id], workspace);
  await again.screen.shows(/heard yes/);
  again.pty.write("exit\r");
  await again.screen.shows(/The pane has been closed/);
  expect(await again.exited).toBe(0);
});

test("rejoin run finds a program on the caller's PATH, and says when a restart has ended it", async () => {
  const { workspace } = await withPanes(server);
  writeProgram(workspace, "local-tool", "echo found it; exec cat");
  // As Debian's /etc/profile does.
  writeTo(join(server.home, ".bash_profile"), "PATH=/usr/bin:/bin");
  const desk = inTerminal(["run", "local-tool"], workspace);
  expect((await desk.screen.shows(/found it|not found/))[0]).toBe("found it");
  await server.stop("SIGTERM");
  await server.start();
  await desk.screen.shows(/Rejoin has restarted, so this is a new shell/);
  desk.pty.write("\x1d");
  expect(await desk.exited).toBe(0);
});
