import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MockAgent, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";

let server;
let agent;
let count = 0;

beforeAll(async () => {
  [server, agent] = await Promise.all([TestServer.start(), MockAgent.start()]);
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: agent.command });
});
afterAll(async () => {
  await server.destroy("SIGTERM");
  agent.close();
});

async function openChat() {
  const workspace = join(server.home, `app${++count}`);
  mkdirSync(workspace);
  const id = await server.create({ agent: "mock", workspace });
  const path = `/conversations/${id}`;
  const lastTurn = async () => (await server.turns(id)).at(-1);
  const chat = {
    ...{ id, path, workspace, lastTurn },
    at: (name) => join(workspace, name),
    write: (name, text) => writeFileSync(join(workspace, name), text),
    async prompt() {
      await server.api("POST", `${path}/prompts`, { id: `p${++count}`, text: "Go" });
      return agent.prompts.take();
    },
    async until(status) {
      await expect.poll(async () => (await lastTurn()).status).toBe(status);
      return lastTurn();
    },
    async turn(work) {
      const prompt = await chat.prompt();
      work();
      prompt.say("Done").finish();
      return chat.until("completed");
    },
    async changes(turn) {
      const { files } = await server.api("GET", `${path}/turns/${turn.id}/changes`);
      return files.map((file) => `${file.change} ${file.path}`);
    },
  };
  return chat;
}

test("the owner reads changes, their sum and diffs, restores and undoes, and a member sees only counts", async () => {
  const chat = await openChat();
  chat.write("private-name", "1\n2\n3\n4\n");
  const first = await chat.turn(() => [chat.write("private-name", "1\n2\n3\n4\n5\n"), chat.write("brief", "x\n")]);
  const second = await chat.turn(() => [rmSync(chat.at("brief")), renameSync(chat.at("private-name"), chat.at("b"))]);
  expect(await chat.changes(first)).toEqual(["added brief", "modified private-name"]);
  expect(first.changes.totals).toEqual({ files: 2, added: 2, removed: 0 });
  const ends = { firstTurnId: first.id, lastTurnId: second.id };
  expect(await server.api("GET", `${chat.path}/changes`)).toEqual({
    files: [{ path: "b", oldPath: "private-name", change: "renamed", added: 1, removed: 0, ...ends }],
    totals: { files: 1, added: 1, removed: 0 },
    uncounted: 0,
  });
  const diff = `${chat.path}/turns/${second.id}/diff?path=b&oldPath=private-name&sinceTurnId=${first.id}`;
  expect((await server.api("GET", diff)).patch).toMatch(/ 4\n\+5\n$/);

  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  await server.api("PUT", `${chat.path}/members/${user.id}`, { access: "write" });
  const asGuest = (method, path, body) => server.request(method, path, body, { authorization: `Bearer ${token}` });
  const seen = JSON.stringify((await asGuest("GET", `${chat.path}/turns`)).body);
  expect([seen.includes('"files":2'), seen.includes("private-name")]).toEqual([true, false]);
  const reads = [`turns/${first.id}/changes`, "changes", `restores/preview?turnId=${first.id}`, "restores/latest"];
  for (const path of [diff, ...reads.map((read) => `${chat.path}/${read}`)])
    expect((await asGuest("GET", path)).status).toBe(403);
  expect((await asGuest("POST", `${chat.path}/restores`, { id: "r", turnId: first.id })).status).toBe(403);

  const { restore } = await server.api("POST", `${chat.path}/restores`, { id: "r", turnId: first.id });
  expect(readFileSync(chat.at("private-name"), "utf8")).toBe("1\n2\n3\n4\n");
  expect(await server.api("GET", `${chat.path}/restores/latest`)).toEqual({ restore, isCurrent: true });
  await server.api("POST", `${chat.path}/restores`, { id: "u", undoes: "r" });
  expect(readdirSync(chat.workspace)).toEqual(["b"]);

  const checkpoints = join(server.dataDir, "checkpoints");
  await server.api("DELETE", chat.path);
  await expect.poll(() => ["spans", "folders"].flatMap((name) => readdirSync(join(checkpoints, name)))).toEqual([]);
});

test("stopped, failed and unprompted turns have their changes", async () => {
  const chat = await openChat();
  const earlier = await chat.turn(() => {});
  await chat.prompt();
  chat.write("stopped", "");
  const refusal = await server.request("POST", `${chat.path}/restores`, { id: "busy", turnId: earlier.id });
  expect(refusal.body.error.reason).toBe("working");
  const stopped = await chat.lastTurn();
  await server.api("POST", `${chat.path}/cancel`, { turnId: stopped.id });
  expect(await chat.changes(stopped)).toEqual(["added stopped"]);

  const prompt = await chat.prompt();
  prompt.say("Later").finish();
  const { id } = await chat.until("completed");
  chat.write("unprompted", "");
  prompt.say("I have gone on.");
  await expect.poll(async () => (await chat.lastTurn()).id).not.toBe(id);
  expect(await chat.changes(await chat.until("completed"))).toEqual(["added unprompted"]);

  const failing = await chat.prompt();
  chat.write("failed", "");
  failing.finish("refusal");
  expect(await chat.changes(await chat.until("failed"))).toEqual(["added failed"]);
});

test("a turn keeps its changes through an outage of the server, and through the death of its host", async () => {
  const chat = await openChat();
  const prompt = await chat.prompt();
  await server.stop("SIGKILL");
  chat.write("outage", "");
  prompt.say("Done").finish();
  await server.start();
  expect(await chat.changes(await chat.until("completed"))).toEqual(["added outage"]);

  await chat.prompt();
  chat.write("cut-off", "");
  await server.crash();
  await server.start();
  const turn = await chat.until("interrupted");
  expect(await chat.changes(turn)).toEqual(["added cut-off"]);
  await server.api("POST", `${chat.path}/restores`, { id: "after-crash", turnId: turn.id });
  expect([existsSync(chat.at("cut-off")), existsSync(chat.at("outage"))]).toEqual([false, true]);
});
