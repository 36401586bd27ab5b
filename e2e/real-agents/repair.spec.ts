import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { agentVariables, Inbox, jsonl, MockProvider, TestServer, writeAgentSettings } from "@rejoin/testing";
import { browserTest, expect } from "../fixtures.ts";
import { birdsIn, CLAUDE, CODEX, inTerminal } from "./rig.ts";

/** Every prompt names a bird, and `provider.birds` are those in the model's last request. */
const test = browserTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async provider({}, use) {
    const provider = await MockProvider.start();
    provider.answerAll = (call) => {
      provider.birds = birdsIn(call.body);
      call.say("Noted.").finish();
    };
    await use(provider);
    provider.close();
  },
  async server({ provider }, use) {
    const server = await TestServer.start((home) => {
      writeAgentSettings(home, provider.url);
      return agentVariables(home, provider.url);
    });
    await use(server);
    await server.destroy("SIGTERM");
  },
});

async function rejoin(server, ...args) {
  const { code, stdout, stderr } = await server.command([...args, "--json"]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const pathOf = async (server, agent, id) => (await rejoin(server, "probe", id, "--agent", agent)).path;

test("Claude Code sends 3 of 6 turns before Repair, and all 6 after", async ({ chat, page, server, provider }) => {
  test.skip(!process.env.REJOIN_TEST_ISOLATED, "Claude Code runs only where there is no network.");
  const id = randomUUID();
  for (let turn = 1; turn <= 6; turn++) {
    await inTerminal(server, CLAUDE, "-p", turn === 1 ? "--session-id" : "--resume", id, `bird ${turn}`);
  }
  // Claude Code bridges a gap between lines that are close in time.
  const path = await pathOf(server, "claude", id);
  const records = readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);
  for (const [index, record] of records.entries()) {
    record.timestamp &&= new Date(Date.now() - (records.length - index) * 60_000).toISOString();
  }
  records.find(({ message }) => message?.content === "bird 4").parentUuid = randomUUID();
  writeFileSync(path, jsonl(...records));
  await server.command(["import"]);
  const { conversationId } = await server.api("GET", `/transcripts/${id}`);

  await chat.open(conversationId);
  await expect(page.getByText("Claude Code would forget the 3 turns")).toBeVisible();
  await chat.button("Continue here").click();
  await chat.send("bird 7");
  await chat.button("Send anyway").click();
  await chat.button("Trust this folder").click();
  const lastTurn = async () => (await server.turns(conversationId)).at(-1).status;
  await expect.poll(() => provider.birds).toEqual([4, 5, 6, 7]);
  await expect.poll(lastTurn).toBe("completed");

  // The choice to go without is not kept across a restart.
  await server.stop("SIGTERM");
  await server.start();
  await chat.open(conversationId);
  await chat.send("bird 8");
  await expect(chat.button("Send anyway")).toBeVisible();
  await chat.send("bird 9");
  await expect.poll(async () => (await server.turns(conversationId)).at(-1).held).toBe(true);
  await chat.button("Repair").click();
  await page.getByRole("dialog").getByRole("button", { name: "Repair" }).click();
  await chat.button("Send the prompt").click();
  await expect.poll(() => provider.birds).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
  await expect.poll(async () => (await server.messages(conversationId)).at(-1).status).toBe("complete");
  const prompts = (await server.messages(conversationId)).filter(
    ({ role, kind }) => role === "user" && kind === "text",
  );
  expect(prompts.map(({ text }) => text)).toEqual(provider.birds.map((number) => `bird ${number}`));
});

/** Runs `work` against the server that Codex's own interfaces talk to. */
async function withCodex(server, work) {
  const cwd = realpathSync(server.home);
  const child = spawn(CODEX, ["app-server"], { cwd, env: server.env, stdio: ["pipe", "pipe", "ignore"] });
  const heard = new Inbox();
  createInterface(child.stdout).on("line", (line) => heard.push(JSON.parse(line)));
  async function call(method, params) {
    const id = randomUUID();
    child.stdin.write(jsonl({ id, method, params }));
    const { result, error } = await heard.take((message) => message.id === id);
    if (error) throw new Error(error.message);
    return result;
  }
  async function prompt(threadId, bird) {
    await call("turn/start", { threadId, input: [{ type: "text", text: `bird ${bird}` }] });
    await heard.take(({ method }) => method === "turn/completed");
  }
  try {
    await call("initialize", { clientInfo: { name: "test", version: "1" } });
    return await work({ call, prompt });
  } finally {
    await new Promise((resolve) => child.on("close", resolve).stdin.end());
  }
}

const startThread = (server, ...birds) =>
  withCodex(server, async ({ call, prompt }) => {
    const { id } = (await call("thread/start", {})).thread;
    for (const bird of birds) await prompt(id, bird);
    return id;
  });

/** Resumes it with one more bird. Codex shows its history from an index, and gives the model that of the file. */
const resume = (server, provider, threadId, bird) =>
  withCodex(server, async ({ call, prompt }) => {
    await call("thread/resume", { threadId });
    await prompt(threadId, bird);
    const { turns } = (await call("thread/read", { threadId, includeTurns: true })).thread;
    return { shown: birdsIn(JSON.stringify(turns)), sent: provider.birds };
  });
const whole = (...birds) => ({ shown: birds, sent: birds });

for (const [name, damage, isBackedUp] of [
  ["is cut off", (text) => text.slice(0, 90) + text.slice(text.indexOf("\n")), false],
  ["is behind a byte-order mark", (text) => `\uFEFF${text}`, false],
  ["has gone since it was backed up", (text) => text.slice(text.indexOf("\n") + 1), true],
]) {
  test(`a Codex rollout whose header ${name} loads after Repair`, async ({ server, provider }) => {
    const id = await startThread(server, 1, 2);
    const path = await pathOf(server, "codex", id);
    if (isBackedUp) await server.command(["import"]);
    writeFileSync(path, damage(readFileSync(path, "utf8")));
    await server.command(["import"]);
    await expect(resume(server, provider, id, 3)).rejects.toThrow(/session metadata|first rollout record/);
    expect((await rejoin(server, "transcript", "check")).problems).toMatchObject([{ kind: "header", line: 1 }]);

    await rejoin(server, "transcript", "repair", id);
    expect(await resume(server, provider, id, 3)).toEqual(whole(1, 2, 3));
  });
}

test("a Codex rollout is not repaired while Codex has it, and its fork outlives the repair", async ({
  server,
  provider,
}) => {
  const id = await startThread(server, 1, 2);
  const path = await pathOf(server, "codex", id);
  const text = readFileSync(path, "utf8");
  // The header's instructions give up two bytes, so that Codex's index still fits the file.
  const damaged = text.replace(/^.*"response_item".*bird 1/m, "\0\0$&").replace("You are", "You r");
  writeFileSync(path, damaged);
  await server.command(["import"]);
  const fork = await withCodex(server, async ({ call, prompt }) => {
    await call("thread/resume", { threadId: id });
    expect((await server.command(["transcript", "repair", id])).stderr).toContain("open in a terminal");
    const forked = (await call("thread/fork", { threadId: id })).thread.id;
    await prompt(forked, 3);
    return forked;
  });
  expect(provider.birds).toEqual([2, 3]);

  await rejoin(server, "transcript", "repair", id);
  expect(await resume(server, provider, fork, 4)).toEqual(whole(1, 2, 3, 4));
  expect(await resume(server, provider, id, 5)).toEqual(whole(1, 2, 5));
});

test("a Codex rollout that was archived, and then deleted, resumes after Restore", async ({ server, provider }) => {
  const id = await startThread(server, 1, 2);
  await inTerminal(server, CODEX, "archive", id);
  await server.command(["import"]);
  rmSync(await pathOf(server, "codex", id));
  await rejoin(server, "transcript", "restore", id);
  expect(await resume(server, provider, id, 3)).toEqual(whole(1, 2, 3));
});

test("an older revision of a Codex rollout resumes with its own turns", async ({ server, provider }) => {
  const id = await startThread(server, 1, 2);
  const path = await pathOf(server, "codex", id);
  await server.command(["import"]);
  writeFileSync(path, readFileSync(path, "utf8").replaceAll("bird 2", "bird 9"));
  await resume(server, provider, id, 3);
  await server.command(["import"]);
  await server.api("POST", `/transcripts/${id}/restore`, { revision: 1, replace: true });
  expect(await resume(server, provider, id, 4)).toEqual(whole(1, 2, 4));
});
