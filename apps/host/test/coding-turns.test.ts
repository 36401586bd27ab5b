import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RequestError } from "@agentclientprotocol/sdk";
import { isRunning, writeProgram, writeTo } from "@rejoin/testing";
import { describe, expect, test } from "vitest";
import { IDLE_MS } from "../../../packages/agents/src/coding/process-pool.ts";
import { START_MS } from "../../../packages/agents/src/coding/starting.ts";
import { startCoding } from "./coding-rig.ts";

const text = (words) => ({ type: "text", text: words });
const CALL = { toolCallId: "c1", title: "Tidy up", rawInput: { command: "rm -r build" } };

describe("an answer", () => {
  test("has its reasoning, plan, tool calls, diffs and text, each as one message", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const prompt = await chat.prompt("Fix it");
    expect([prompt.text, prompt.process.cwd]).toEqual(["Fix it", rig.workspace]);

    const plan = (status) => ({ sessionUpdate: "plan", entries: [{ content: "Edit", priority: "high", status }] });
    const call = (fields) => ({ sessionUpdate: "tool_call_update", toolCallId: "c1", ...fields });
    const diff = { type: "diff", path: "/a.ts", oldText: "1", newText: "2" };
    prompt.update({ sessionUpdate: "agent_thought_chunk", content: text("Hm") }).update(plan("in_progress"));
    prompt.update({ sessionUpdate: "tool_call", toolCallId: "c1", title: "Edit a.ts", kind: "edit", content: [diff] });
    prompt.say("").say("Half ");
    for (const data of ["out", "put"]) prompt.update(call({ _meta: { terminal_output_delta: { data } } }));
    prompt.update(call({ status: "completed", content: [{ type: "content", content: text("ok") }] }));
    prompt.update(plan("completed")).say("a sentence.").finish();

    expect((await chat.until("completed")).usage).toEqual({ inputTokens: 11, cachedTokens: 6, outputTokens: 7 });
    expect(await chat.messages()).toMatchObject([
      { text: "Fix it" },
      { kind: "reasoning", text: "Hm" },
      { kind: "plan", data: { entries: [{ text: "Edit", state: "completed" }] } },
      {
        kind: "tool",
        text: "output",
        status: "complete",
        data: { title: "Edit a.ts", state: "completed", output: "ok" },
      },
      { kind: "diff", status: "complete", data: { path: "/a.ts", oldText: "1", newText: "2" } },
      { kind: "text", text: "Half a sentence.", status: "complete" },
    ]);
  });

  test("survives values that are too large or too deep to store", async () => {
    const chat = await (await startCoding()).create();
    const huge = "\0".repeat(2_000_000);
    const deep = JSON.parse(`${"[".repeat(100)}${"]".repeat(100)}`);
    const start = "same\n".repeat(200_000);
    const content = [{ type: "diff", path: "/big", oldText: `${start}old\n`, newText: `${start}new\n` }];
    const call = { sessionUpdate: "tool_call", toolCallId: "c", title: "t", status: "completed" };
    (await chat.prompt("Go")).update({ ...call, rawInput: deep, rawOutput: huge, content }).finish();
    await chat.until("completed");

    const read = async (after) => (await (await chat.messages()).find(({ kind }) => kind === after))?.data;
    expect(await read("diff")).toMatchObject({ oldText: "old\n", newText: "new\n", excerpt: true });
    expect((await read("tool")).output).toMatch(/too long to show\.]$/);
  });

  test("keeps its text when the agent dies, says so, and goes on in the same session", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const prompt = (await chat.prompt("Count")).say("One, two");
    await expect.poll(chat.texts).toContain("One, two");
    prompt.process.crash();
    expect((await chat.until("failed")).error).toMatch(
      /Claude Code ended unexpectedly \(exit code 3\).*strings were cut/,
    );

    await chat.resume();
    const next = await rig.agent.prompts.take();
    expect(next.sessionId).toBe(prompt.sessionId);
    expect(next.text).toMatch(/cut off.*Count.*One, two/s);
  });
});

describe("a permission request", () => {
  test("is stored, and of several answers the first wins", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const outcome = (await chat.prompt("Go")).ask(CALL);
    const { id, data, text: details } = await chat.permission();
    expect([data.title, data.state, details]).toEqual(["Tidy up", "waiting", "rm -r build"]);

    const answer = (optionId) => rig.queue.answerPermission(chat.access, id, { optionId });
    await expect(answer("maybe")).rejects.toMatchObject({ code: "invalid_query" });
    const results = await Promise.allSettled(["no", "yes", "no"].map(answer));
    expect(results.map(({ status, reason }) => reason?.code ?? status)).toEqual(["fulfilled", "conflict", "fulfilled"]);
    expect(await outcome).toEqual({ outcome: "selected", optionId: "no" });
    expect((await chat.permission()).data).toMatchObject({ state: "answered", chosenOptionId: "no" });
  });

  test("that is rejected leaves its edit unfinished, though the agent says no more of it", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const prompt = await chat.prompt("Go");
    prompt.ask({ ...CALL, content: [{ type: "diff", path: "/a.ts", newText: "new" }] });
    await rig.queue.answerPermission(chat.access, (await chat.permission()).id, { optionId: "no" });
    prompt.finish("cancelled");

    await chat.until("cancelled");
    expect((await chat.messages()).slice(1, 3)).toMatchObject([
      { kind: "tool", status: "interrupted" },
      { kind: "diff", status: "interrupted" },
    ]);
  });

  test("is cancelled by Stop, and the agent is told", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const prompt = await chat.prompt("Go");
    const outcome = prompt.ask(CALL);
    const { id, turnId } = await chat.permission();
    await rig.queue.cancel(chat.access, turnId);

    expect(await outcome).toEqual({ outcome: "cancelled" });
    await chat.until("cancelled");
    expect(prompt.process.heard).toContain("cancel");
    expect((await chat.permission()).data.state).toBe("cancelled");
    await expect(rig.queue.answerPermission(chat.access, id, { optionId: "yes" })).rejects.toMatchObject({
      code: "conflict",
    });
  });
});

describe("an agent's process", () => {
  test("is kept between prompts, shut down when idle, and resumed with none of the replay stored", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const { process, sessionId } = await chat.exchange("One", "1");
    rig.clock.advance(IDLE_MS - 1);
    await chat.exchange("Two", "2");
    rig.clock.advance(IDLE_MS - 1);
    expect([(await chat.status()).process, rig.agent.processes.length]).toEqual(["idle", 1]);
    rig.clock.advance(1);
    await expect.poll(() => isRunning(process.pid)).toBe(false);

    const resumed = await chat.exchange("Three", "3");
    expect([resumed.sessionId, resumed.process.heard]).toEqual([sessionId, ["load", "prompt"]]);
    expect(await chat.texts()).toEqual(["One", "1", "Two", "2", "Three", "3"]);
  });

  test("is resumed rather than loaded, where it offers both", async () => {
    const rig = await startCoding();
    rig.agent.capabilities = { loadSession: true, sessionCapabilities: { resume: {} } };
    const chat = await rig.create();
    await chat.exchange("One", "1");
    await rig.coding.release(chat.id);
    expect((await chat.exchange("Two", "2")).process.heard).toEqual(["resume", "prompt"]);
  });

  test("is one, when a conversation is continued twice at once", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    (await chat.prompt("Go")).say("Started");
    await expect.poll(chat.texts).toContain("Started");
    const { id } = await chat.lastTurn();
    await rig.queue.cancel(chat.access, id);
    await Promise.all([rig.queue.continue(chat.access, id), rig.queue.continue(chat.access, id), chat.send("More")]);

    (await rig.agent.prompts.take()).finish();
    (await rig.agent.prompts.take()).finish();
    await expect
      .poll(async () => (await chat.turns()).map(({ status }) => status))
      .toEqual(["cancelled", "completed", "completed"]);
    expect(rig.agent.processes).toMatchObject([{ heard: ["new", "prompt", "cancel", "prompt", "prompt"] }]);
  });

  test.for([
    ["a clean quit", (rig) => rig.quit()],
    ["deleting the conversation", (rig, chat) => rig.store.deleteConversation(chat.access)],
    ["a crash", (_rig, _chat, prompt) => prompt.process.crash()],
    [
      "idle shutdown",
      async (rig, chat, prompt) => {
        prompt.finish();
        await chat.until("completed");
        rig.clock.advance(IDLE_MS);
      },
    ],
  ])("leaves no wrapper, child or orphan after %s", async ([, end], { skip }) => {
    skip(process.platform !== "linux", "Only on Linux can a process that has left its group be found.");
    const rig = await startCoding();
    const stubborn = `/bin/sh -c 'trap "" TERM; echo $$ >> pids; exec /bin/sleep 600' >&- 2>&-`;
    // In its group; in a session of their own, with no mark and with no parent; and the wrapper itself.
    const children = `${stubborn} & /usr/bin/env -i /usr/bin/setsid ${stubborn} & (/usr/bin/setsid ${stubborn} &)`;
    await rig.agents.setCustom("wrapped", {
      label: "Wrapped",
      command: `${children}; echo $$ >> pids; ${rig.agent.command}; exec >&-; /bin/sleep 600`,
    });
    const chat = await rig.create("wrapped");
    const prompt = await chat.prompt("Go");
    const pids = () => readFileSync(join(rig.workspace, "pids"), "utf8").trim().split("\n").map(Number);
    await expect.poll(() => pids().filter(isRunning)).toHaveLength(4);

    await end(rig, chat, prompt);
    await expect.poll(() => [prompt.process.pid, ...pids()].filter(isRunning)).toEqual([]);
  });

  test("that never gets ready is given up, and Stop does not wait for that", async () => {
    const rig = await startCoding();
    rig.agent.onOpen = () => new Promise(() => {});
    const chat = await rig.create();
    const untilAsked = (count) => expect.poll(() => rig.agent.processes[count]?.heard).toEqual(["new"]);
    await chat.send("Go");
    await untilAsked(0);
    rig.clock.advance(START_MS);
    expect((await chat.until("failed")).error).toMatch(/did not start within 120 seconds.*sign in.*run "claude"/);

    const turnId = await chat.resume();
    await untilAsked(1);
    await rig.queue.cancel(chat.access, turnId);
    await chat.until("cancelled");
    expect(rig.agent.processes.map(({ pid }) => isRunning(pid))).toEqual([false, false]);
  });
});

describe("an agent that cannot be used says what to do, when it is", () => {
  test("signed out", async () => {
    const rig = await startCoding();
    rig.agent.onOpen = () => Promise.reject(RequestError.authRequired());
    const chat = await rig.create();
    expect(await chat.refusal("Go")).toMatch(/Claude Code is not signed in\. On its machine, run "claude"/);

    rig.agent.onOpen = () => {};
    await chat.resume();
    expect((await rig.agent.prompts.take()).text).toBe("Go");
  });

  test("signed out, and asks for a code as if at a terminal", async () => {
    const rig = await startCoding();
    writeProgram(
      rig.bin,
      "gemini",
      "printf 'Please visit a URL\\n\\nEnter the authorization code: '; exec /bin/sleep 600",
    );
    expect(await (await rig.create("gemini")).refusal("Go")).toMatch(/not signed in\. On its machine, run "gemini"/);
  });

  test("missing, or a custom command that does not exist", async () => {
    const rig = await startCoding();
    expect(await (await rig.create("gemini")).refusal("Go")).toContain("npm install -g @google/gemini-cli");
    await rig.agents.setCustom("mine", { label: "Mine", command: "no-such-agent --acp" });
    expect(await (await rig.create("mine")).refusal("Go")).toMatch(/exit code 127.*no-such-agent.*not found/);
  });

  test("in a folder that has gone", async () => {
    const rig = await startCoding();
    rmSync(rig.workspace, { recursive: true });
    expect(await (await rig.create()).refusal("Go")).toBe(`Its folder, ${rig.workspace}, is not on its machine.`);
  });

  test("there without its adapter, which is then installed at its pinned version", async () => {
    const rig = await startCoding();
    const codex = () => rig.coding.programs.find("codex");
    writeProgram(rig.bin, "codex", "exit 1");
    const older = writeTo(join(rig.home, "adapters/codex-acp-0.1.0/package.json"), "{}");
    const chat = await rig.create("codex");
    expect((await chat.status()).obstacle.remedy).toBe("install");

    writeProgram(
      rig.bin,
      "npm",
      "/bin/mkdir -p node_modules/.bin; : > node_modules/.bin/codex-acp; echo Offline >&2; exit 1",
    );
    rig.coding.programs.beginInstall("codex");
    await expect.poll(codex).toMatchObject({ state: "needsAdapter", detail: expect.stringContaining("Offline") });

    writeProgram(rig.bin, "npm", '/bin/mkdir -p node_modules/.bin; echo "$@" > node_modules/.bin/codex-acp');
    rig.coding.programs.beginInstall("codex");
    await expect.poll(codex).toMatchObject({ state: "ready" });
    expect(readFileSync((await codex()).argv[1], "utf8")).toMatch(/--ignore-scripts .*codex-acp@\d+\.\d+\.\d+$/m);
    expect(existsSync(older)).toBe(false);
  });
});
