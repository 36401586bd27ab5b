import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning, writeTo } from "@rejoin/testing";
import { stopAll } from "@rejoin/turns";
import { describe, expect, test } from "vitest";
import { QUIET_MS } from "../../../packages/agents/src/coding/agent-process.ts";
import { IDLE_MS, WORK_CHECK_MS } from "../../../packages/agents/src/coding/process-pool.ts";
import { startCoding } from "./coding-rig.ts";

const usage = (_meta) => ({ sessionUpdate: "usage_update", used: 1, size: 10, _meta });
const endMark = (kind) => usage({ "_claude/origin": { kind } });

describe("what an agent says by itself", () => {
  test("is a turn of its own, with its permission request, though the queue is held", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const prompt = (await chat.prompt("Build it")).say("Started").update(endMark("human"));
    await chat.send("Later");
    prompt.finish("cancelled");
    await chat.until("cancelled");

    const outcome = prompt.say("The build failed").ask({ toolCallId: "c", title: "make clean", status: "completed" });
    await rig.queue.answerPermission(chat.access, (await chat.permission()).id, { optionId: "yes" });
    expect(await outcome).toMatchObject({ optionId: "yes" });
    prompt.say("Cleaned").update(endMark("task-notification"));
    const { id } = await chat.until("completed");
    expect(await chat.turns()).toMatchObject([{}, { held: true }, { id, unprompted: true, promptId: null }]);
    const own = (await chat.messages()).filter(({ turnId }) => turnId === id);
    expect(own.map(({ kind, text }) => text || kind)).toEqual(["The build failed", "tool", "permission", "Cleaned"]);
  });

  test("waits for a server that is away, and ends with a silence if the agent marks no end", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const prompt = await chat.exchange("Build it", "Started");
    rig.wire.cut();
    prompt.say("The build failed");
    await expect.poll(() => rig.host.turns.owesNews).toBe(true);
    rig.clock.advance(QUIET_MS.unmarked + 2 * IDLE_MS);
    await rig.wire.mend();
    await expect.poll(chat.lastTurn).toMatchObject({ unprompted: true, status: "completed" });
    expect(await chat.texts()).toEqual(["Build it", "Started", "The build failed"]);
  });

  test("is kept once, and comes first, if a prompt was waiting for its machine", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const prompt = await chat.exchange("Build it", "Started");
    rig.wire.cut();
    prompt.say("The build failed");
    await expect.poll(() => rig.host.turns.owesNews).toBe(true);
    rig.clock.advance(QUIET_MS.unmarked);
    await chat.send("Well?");
    await rig.wire.mend();
    (await rig.agent.prompts.take())
      .update({ sessionUpdate: "agent_message_chunk", messageId: "m", content: { type: "text", text: "See above" } })
      .finish();
    await expect.poll(chat.turns).toMatchObject(Array(3).fill({ status: "completed" }));
    expect(await chat.texts()).toEqual(["Build it", "Started", "Well?", "The build failed", "See above"]);
  });

  test("can be stopped, and the agent stays", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const prompt = await chat.exchange("Build it", "Started");
    const outcome = prompt.ask({ toolCallId: "c", title: "make clean" });
    await rig.queue.cancel(chat.access, (await chat.permission()).turnId);
    expect(await outcome).toEqual({ outcome: "cancelled" });
    expect((await chat.exchange("Leave it", "Left")).process).toBe(prompt.process);
  });
});

describe.runIf(process.platform === "linux")("an agent's commands", () => {
  /** Like Codex, it runs each in a group of its own, and ends none. A file's name is the order to run one. */
  async function startRunning(limits) {
    const rig = await startCoding({}, limits);
    const run = (name) =>
      `until [ -e ${name} ]; do /bin/sleep 0.02; done; /usr/bin/setsid /bin/sh -c 'echo $$ > ${name}.pid; exec /bin/sleep 600'`;
    const runners = ["server", "tests"].map((name) => `(${run(name)}; :) >&- 2>&- <&- &`).join(" ");
    await rig.agents.setCustom("runner", { label: "Runner", command: `${runners} ${rig.agent.command}` });
    const chat = await rig.create("runner");
    const prompt = await chat.prompt("Go");
    async function start(name) {
      prompt.update({
        sessionUpdate: "tool_call",
        toolCallId: name,
        title: name,
        kind: "execute",
        status: "in_progress",
      });
      const file = writeTo(join(rig.workspace, `${name}.pid`), "");
      writeTo(join(rig.workspace, name), "");
      await expect.poll(() => readFileSync(file, "utf8")).toMatch(/\n/);
      await expect.poll(async () => (await chat.messages()).at(-1).data?.title).toBe(name);
      return Number(readFileSync(file, "utf8"));
    }
    const server = await start("server");
    prompt.update(usage());
    return { rig, chat, prompt, start, server };
  }

  test("Stop ends the one that it was waiting for, and keeps the agent and the one that it had left running", async () => {
    const { rig, chat, prompt, start, server } = await startRunning();
    const tests = await start("tests");
    await rig.queue.cancel(chat.access, (await chat.lastTurn()).id);
    await chat.until("cancelled");
    expect([prompt.process.pid, server, tests].map(isRunning)).toEqual([true, true, false]);

    const next = await chat.prompt("Again");
    next.update({ sessionUpdate: "tool_call_update", toolCallId: "server", status: "completed" }).finish();
    await chat.until("completed");
    expect((await chat.messages()).filter(({ kind }) => kind === "tool")).toHaveLength(2);
  });

  test("keep it from being idle, and from giving up its room, until they end", async () => {
    const { rig, chat, prompt, server } = await startRunning({ maxAgents: 1 });
    prompt.finish();
    await chat.until("completed");
    rig.clock.advance(2 * IDLE_MS);
    const other = await rig.create();
    await other.send("Hello");
    await expect.poll(other.texts).toContainEqual(expect.stringContaining("Waiting for room"));
    expect((await chat.status()).process).toBe("background");

    process.kill(server);
    await expect
      .poll(() => {
        rig.clock.advance(WORK_CHECK_MS);
        return isRunning(prompt.process.pid);
      })
      .toBe(false);
  });

  test.for(["connected", "away"])("end when the conversation is deleted while their machine is %s", async (state) => {
    const { rig, chat, prompt, server } = await startRunning();
    prompt.finish();
    await chat.until("completed");
    if (state === "away") rig.wire.cut();
    await rig.store.deleteConversation(chat.access);
    if (state === "away") await rig.wire.mend();
    await expect.poll(() => isRunning(server)).toBe(false);
  });

  test("end when the conversation is moved to the trash while their machine is away", async () => {
    const { rig, chat, prompt, server } = await startRunning();
    prompt.finish();
    await chat.until("completed");
    rig.wire.cut();
    await rig.store.trash.add(chat.access, stopAll);
    await rig.wire.mend();
    await expect.poll(() => isRunning(server)).toBe(false);
  });
});
