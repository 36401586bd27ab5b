// A start runs a pane's command again only if it was still running, and can be run as it was.
import { join } from "node:path";
import { createDatabase, runSql, TestServer, writeProgram, writeTo } from "@rejoin/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { withPanes } from "./pane-rig.ts";

const JOB = 'echo "mode=$MODE" >> ran; echo begun > /dev/tty; read line < /dev/tty';
const CLEAR_LINE = "\x15";
let server;
let database;
beforeAll(async () => {
  database = await createDatabase();
  server = await TestServer.start({ SHELL: "/bin/bash", REJOIN_DATABASE_URL: database });
  // What a profile sets, even to a new value each time, is there again after a restart.
  writeTo(join(server.home, ".bash_profile"), "echo Welcome; export EDITOR=vi SESSION=$RANDOM$RANDOM");
  await server.api("PATCH", "/settings", { restorePanes: true });
  await server.api("PUT", "/settings/denylist", { names: ["denied"] });
});
afterAll(() => server.destroy("SIGTERM"));

/** A pane whose job has begun. It is opened with `command`, as by `rejoin run`, or has `typed` typed into it. */
async function begin({ typed, ...fields }) {
  const app = await withPanes(server);
  for (const name of ["job.sh", "denied"]) writeProgram(app.workspace, name, JOB);
  writeTo(join(app.workspace, "secrets"), "export API_KEY=hunter2");
  const paneId = await app.open("main", fields);
  const viewer = await app.view(paneId);
  if (typed) viewer.type(`${typed}\r`);
  await viewer.shows(/begun/);
  return {
    ...app,
    viewer,
    /** What has run in all, and what the restored pane showed at its prompt. */
    async outcome() {
      const restored = await app.view(paneId);
      await restored.shows(/Welcome/);
      restored.type("#end");
      await restored.shows(/#end/);
      const { text } = restored;
      restored.type(CLEAR_LINE);
      if (text.includes("is a new shell")) await restored.run(":");
      else await restored.shows(/begun/);
      return { ran: app.read("ran").trim().split("\n"), text };
    },
  };
}

describe.each(["SIGTERM", "SIGKILL"])("after %s", (signal) => {
  const panes = {};
  beforeAll(async () => {
    const terminal = { PATH: process.env.PATH, HOME: server.home, SHELL: "/bin/bash", TERM_SESSION_ID: "7" };
    const wanted = {
      running: { command: "./job.sh" },
      fromTerminal: { command: "./job.sh", env: terminal },
      ended: { command: "./job.sh" },
      brief: { command: "echo mode= >> ran; echo beg''un" },
      replaced: { command: "./job.sh" },
      denied: { command: "./denied" },
      wrapped: { command: "timeout --foreground 600 ./denied" },
      prefixed: { command: "MODE=dry ./job.sh" },
      inherited: { command: "./job.sh", env: { ...terminal, MODE: "dry" } },
      typed: { typed: "MODE='a b' ./job.sh" },
      sourced: { typed: ". ./secrets; ./job.sh" },
      redirected: { typed: "./job.sh > log" },
    };
    for (const [name, how] of Object.entries(wanted)) panes[name] = await begin(how);
    panes.ended.viewer.type("\r");
    await panes.ended.viewer.run(":");
    panes.replaced.viewer.type("\rsh -c 'echo oth''er; read line' | cat\r");
    await panes.replaced.viewer.shows(/other/);
    // A new viewer waits behind what its pane has yet to store.
    for (const pane of Object.values(panes)) await (await pane.view(await pane.open("main"))).shows(/\S/);
    await server.end(signal);
    await server.start();
  });

  test.each(["running", "fromTerminal"])("a command that was still running runs again: %s", async (name) => {
    expect((await panes[name].outcome()).ran).toEqual(["mode=", "mode="]);
  });

  test.each(["ended", "brief", "replaced", "denied", "wrapped"])("the pane is a plain shell: %s", async (name) => {
    const { ran, text } = await panes[name].outcome();
    expect(ran).toEqual(["mode="]);
    expect(text).not.toMatch(/job\.sh|denied|echo/);
  });

  test.each([
    ["prefixed", "MODE=dry ./job.sh#end"],
    ["inherited", "./job.sh#end"],
  ])("a command that had a variable is typed, and not run: %s", async (name, line) => {
    expect(await panes[name].outcome()).toEqual({ ran: ["mode=dry"], text: expect.stringContaining(line) });
  });

  if (signal === "SIGKILL") return;

  test("so is one that a person typed, and Enter runs it with its variable", async () => {
    const { ran, text } = await panes.typed.outcome();
    expect(ran).toEqual(["mode=a b"]);
    const viewer = await panes.typed.view((await panes.typed.entry()).panes[0].id);
    viewer.type(`${/MODE=.*job\.sh/.exec(text)[0]}\r`);
    await viewer.shows(/begun/);
    expect(panes.typed.read("ran")).toBe("mode=a b\nmode=a b\n");
  });

  test("a redirection holds a command back too", async () => {
    expect(await panes.redirected.outcome()).toEqual({ ran: ["mode="], text: expect.stringContaining("redirected") });
  });

  test("a variable whose value was never on the screen is named, and its value is not stored", async () => {
    expect(await panes.sourced.outcome()).toEqual({ ran: ["mode="], text: expect.stringContaining("API_KEY") });
    await begin({ typed: ". ./secrets; ./job.sh" });
    await begin({ typed: "API_KEY=$(cat secrets) ./job.sh" });
    await server.stop("SIGTERM");
    const stored = JSON.stringify(await runSql(database, "select capture from panes"));
    await server.start();
    expect([stored.includes("API_KEY"), stored.includes("hunter2")]).toEqual([true, false]);
  });
});
