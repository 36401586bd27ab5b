import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { createDatabase, isRunning, TestServer, writeProgram, writeTo } from "@rejoin/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { withPanes } from "./pane-rig.ts";

let server;
beforeEach(async () => {
  server = await TestServer.start({ SHELL: "/bin/bash", REJOIN_DATABASE_URL: await createDatabase() });
  await server.api("PATCH", "/settings", { restorePanes: true });
});
afterEach(() => server.destroy("SIGTERM"));

async function restart(signal = "SIGTERM") {
  await server.end(signal);
  await server.start();
}

/** A main pane in which a program waits. Run again, it notes its arguments and ends. */
async function busyPane(args = "") {
  const app = await withPanes(server);
  const script = `[ -e begun ] && { echo "captured $PWD" >> "${app.workspace}/ran"; printf '%s\\0' "$@" > args; exit; }
    : > begun; echo "waiting as $$"; read line`;
  writeProgram(app.workspace, "tool", script);
  mkdirSync(join(app.workspace, "sub"));
  const viewer = await app.view(await app.open("main"));
  viewer.type(`cd sub; ../tool ${args}\r`);
  return { ...app, pid: Number((await viewer.shows(/waiting as (\d+)/))[1]) };
}

test("a captured command runs again in its folder, exactly as it was, in a shell that outlives it", async () => {
  const app = await busyPane(`'a b' '' "it's" '$(touch no)' '!*' $'two\\nlines' é`);
  await restart();
  expect(isRunning(app.pid)).toBe(false);
  expect(await app.ran()).toEqual([`captured ${app.workspace}/sub`]);
  expect(app.read("sub/args").split("\0")).toEqual(["a b", "", "it's", "$(touch no)", "!*", "two\nlines", "é", ""]);

  await restart("SIGKILL");
  expect(await app.ran()).toHaveLength(1);
});

test("a pin beats the capture, runs with no viewer, and holds for two restarts, one after a SIGKILL", async () => {
  const app = await busyPane();
  expect((await server.command(["pane", "restore", app.id, "echo pin >> ran"])).code).toBe(0);
  await restart();
  await expect.poll(() => app.read("ran")).toBe("pin\n");
  await restart("SIGKILL");
  expect(await app.ran()).toEqual(["pin", "pin"]);
  expect(await app.entry()).toMatchObject({ restoreCommand: "echo pin >> ran" });
});

test("--none gives a shell, --clear brings the capture back, and the denylist holds back only captures", async () => {
  const [none, cleared] = [await busyPane(), await busyPane()];
  await server.command(["pane", "restore", none.id, "--none"]);
  await cleared.pin({ command: "echo pin >> ran" });
  await server.command(["pane", "restore", cleared.id, "--clear"]);
  await restart();
  expect([await none.ran(), await cleared.ran()]).toEqual([[], [`captured ${cleared.workspace}/sub`]]);
  expect((await none.entry()).restoreCommand).toBe("");
  expect(await cleared.entry()).not.toHaveProperty("restoreCommand");

  const [denied, pinned] = [await busyPane(), await busyPane()];
  await server.api("PUT", "/settings/denylist", { names: ["tool"] });
  await pinned.pin({ command: "cd sub; ../tool" });
  await restart();
  expect([await denied.ran(), await pinned.ran()]).toEqual([[], [`captured ${pinned.workspace}/sub`]]);
});

test("with the setting off nothing runs, and the pin waits for a start that has it on", async () => {
  const [captured, pinned] = [await busyPane(), await busyPane()];
  await pinned.pin({ command: "echo pin >> ran" });
  await server.api("PATCH", "/settings", { restorePanes: false });
  await restart();
  await server.api("PATCH", "/settings", { restorePanes: true });
  expect([await captured.ran(), await pinned.ran()]).toEqual([[], []]);
  await restart();
  expect(await pinned.ran()).toEqual(["pin"]);
});

test("each pane has its own pin, and a hidden split's never fires", async () => {
  const app = await withPanes(server);
  const [, split] = [await app.open("main"), await app.open("split")];
  for (const pane of ["main", "split"]) await app.pin({ pane, command: `echo ${pane} $REJOIN_PANE_ID >> ran` });
  await restart();
  expect((await app.ran()).sort()).toEqual((await app.entry()).panes.map(({ pane, id }) => `${pane} ${id}`));

  let hiddenId = split;
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    await app.pin({ pane: "split", command: "echo hidden >> ran" });
    await server.api("PATCH", `/conversations/${app.id}/panes/${hiddenId}`, { hidden: true });
    await restart(signal);
    expect(await app.entry()).not.toHaveProperty("splitRestoreCommand");
    hiddenId = await app.open("split");
    expect(await app.ran()).not.toContain("hidden");
  }
});

test("only a start runs a pin: not setting it, a new viewer, a new split, reopening, or a command's own server", async () => {
  const app = await withPanes(server);
  const first = await app.open("main");
  await app.pin({ command: "echo pin >> ran" });
  expect(await app.ran()).toEqual([]);

  await server.stop("SIGTERM");
  expect((await server.command(["pane", "clear-captured"])).code).toBe(0);
  expect((await server.command(["tree"])).stdout).toContain('is pinned to "echo pin >> ran"');
  await server.start();
  expect(await app.ran()).toEqual(["pin"]);

  const split = await app.open("split");
  expect(await app.ran()).toEqual(["pin"]);
  for (const id of [split, first]) await server.api("DELETE", `/conversations/${app.id}/panes/${id}`);
  await app.open("main");
  expect(await app.ran()).toEqual(["pin"]);
  expect(await app.entry()).toMatchObject({ restoreCommand: "echo pin >> ran" });
});

test("with its capture cleared, a pane runs its initial command if that had not ended", async () => {
  const app = await withPanes(server);
  const command = "echo initial >> ran; [ -e begun ] || sh -c ': > begun; echo wait''ing; read line'";
  const viewer = await app.view(await app.open("main", { command }));
  await viewer.shows(/waiting/);
  await server.stop("SIGTERM");
  expect(JSON.parse((await server.command(["pane", "clear-captured", "--json"])).stdout)).toEqual({ cleared: 1 });
  await server.start();
  expect(await app.ran()).toEqual(["initial", "initial"]);
});

test("npm, which hides its flags from a capture, is run again only if it had none", async () => {
  const start = async (command) => {
    const app = await withPanes(server);
    const dev = "[ -e begun ] && echo again >> ran || { : > begun; echo wait''ing; read line; }";
    writeTo(join(app.workspace, "package.json"), JSON.stringify({ scripts: { dev } }));
    const viewer = await app.view(await app.open("main"));
    viewer.type(`${command}\r`);
    await viewer.shows(/^waiting/m);
    return app;
  };
  writeTo(join(server.home, ".bash_profile"), `export PATH="${process.env.PATH}" npm_config_update_notifier=false`);
  const [plain, flagged] = [await start("npm run dev"), await start("npm run dev --silent")];
  await restart();
  await expect.poll(() => plain.read("ran")).toBe("again\n");
  expect(await flagged.ran()).toEqual([]);
});
