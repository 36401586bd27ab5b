import { appendFileSync, cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { inReadingOrder, LEASE_MS, MAX_MESSAGE_BYTES } from "@rejoin/protocol";
import { ageLeases, ManualClock, makeScratchFolder, removeFolder, runSql } from "@rejoin/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { FORGOTTEN_MS, untilUnwanted } from "../src/lifetime.ts";
import { MAX_SPOOL_BYTES } from "../src/turns/spool.ts";
import { QUESTION_CHECK_MS } from "../src/turns/turn-run.ts";
import { spooledBytes, startCoding } from "./coding-rig.ts";
import { startHost } from "./pair.ts";

async function startAnswering(limits) {
  const rig = await startCoding({}, limits);
  const chat = await rig.create();
  const prompt = (await chat.prompt("Go")).say("one ");
  await expect.poll(chat.texts).toEqual(["Go", "one "]);
  /** Resolves once the host has it. */
  async function say(text) {
    const before = spooledBytes(rig);
    prompt.say(text);
    await expect.poll(() => spooledBytes(rig)).toBeGreaterThan(before);
  }
  return { rig, chat, prompt, say };
}

test("a coding turn outlasts its lease while its host is away, and is dated by when it really ended", async () => {
  const { rig, chat, prompt, say } = await startAnswering();
  rig.wire.cut();
  await say("two");
  await chat.send("Next");
  await ageLeases(rig.url, 100 * LEASE_MS);
  for (let sweeps = 0; sweeps < 5; sweeps++) {
    rig.clock.jump(5000);
    await rig.queue.sweep();
  }
  expect(await chat.turns()).toMatchObject([{ status: "running" }, { status: "queued", held: false }]);

  const endedAt = new Date(rig.clock.now()).toISOString();
  prompt.finish();
  await expect.poll(() => rig.host.turns.owesEnding).toBe(true);
  rig.clock.jump(3_600_000);
  await rig.wire.mend();
  expect((await rig.agent.prompts.take()).text).toBe("Next");
  expect([(await chat.texts())[1], (await chat.turns())[0]]).toMatchObject([
    "one two",
    { status: "completed", completedAt: endedAt },
  ]);
});

test("a write whose reply is lost is stored once", async () => {
  const { rig, chat, prompt, say } = await startAnswering();
  rig.wire.loses = ({ type }) => type === "reply";
  prompt.say("two ");
  await expect.poll(() => rig.wire.server).toBeNull();
  rig.wire.loses = () => false;
  await say("three");
  await rig.wire.mend();
  prompt.finish();
  await chat.until("completed");
  expect([await chat.texts(), spooledBytes(rig)]).toEqual([["Go", "one two three"], 0]);
});

test("an answer and a Stop that are given while the host is away reach its agent when it is back", async () => {
  const { rig, chat, prompt } = await startAnswering();
  const outcome = prompt.ask({ toolCallId: "c", title: "rm -r build" });
  const { id, turnId } = await chat.permission();
  rig.wire.cut();
  await rig.queue.answerPermission(chat.access, id, { optionId: "yes" });
  await rig.wire.mend();
  expect(await outcome).toMatchObject({ optionId: "yes" });

  rig.wire.cut();
  await rig.queue.cancel(chat.access, turnId);
  await rig.wire.mend();
  await expect.poll(() => prompt.process.heard).toContain("cancel");
});

test("a turn that is stopped while its host is away gets all that its agent did, before the next one starts", async () => {
  const { rig, chat, prompt, say } = await startAnswering();
  rig.wire.cut();
  await say("two");
  await rig.queue.cancel(chat.access, (await chat.lastTurn()).id);
  await chat.send("Next");
  prompt.update({ sessionUpdate: "tool_call", toolCallId: "c1", title: "make", status: "completed" });
  void prompt.ask({ toolCallId: "c2", title: "rm -r build" });
  await say("three");
  rig.clock.jump(60_000);
  await rig.wire.mend();

  expect((await rig.agent.prompts.take()).text).toBe("Next");
  const turns = await chat.turns();
  expect(turns[0]).toMatchObject({ status: "cancelled", completedAt: new Date(rig.clock.now()).toISOString() });
  expect(inReadingOrder(await chat.messages(), turns)).toMatchObject([
    { text: "Go" },
    { text: "one two", status: "complete" },
    { data: { title: "make" }, status: "complete" },
    { kind: "tool", status: "interrupted" },
    { kind: "permission", data: { state: "cancelled" } },
    { text: "three", status: "interrupted" },
    { text: "Next" },
  ]);
});

test("a turn whose question a restore of the database has taken is interrupted, and says why", async () => {
  const { rig, chat, prompt } = await startAnswering();
  const outcome = prompt.ask({ toolCallId: "c", title: "rm -r build" });
  await chat.permission();
  await runSql(rig.url, "delete from messages where kind = 'permission'; update producers set n = n - 1");
  await expect
    .poll(() => {
      rig.clock.advance(QUESTION_CHECK_MS);
      return chat.lastTurn();
    })
    .toMatchObject({ status: "interrupted", error: expect.stringContaining("older copy") });
  expect(await outcome).toEqual({ outcome: "cancelled" });
});

test("the next host delivers all that a dead one had spooled, up to a torn line, and prompts nobody again", async () => {
  const { rig, chat, say } = await startAnswering();
  rig.wire.cut();
  await say("two");
  const home = makeScratchFolder();
  onTestFinished(() => removeFolder(home));
  cpSync(join(rig.home, "spool"), join(home, "spool"), { recursive: true });
  appendFileSync(join(home, "spool", readdirSync(join(home, "spool"))[0]), '{"type":"message.app');

  const next = await startHost(rig, { clock: rig.clock, environment: { home, env: {} } });
  onTestFinished(next.quit);
  await expect.poll(chat.lastTurn).toMatchObject({ status: "interrupted", error: null });
  expect([await chat.texts(), rig.agent.processes.length]).toEqual([["Go", "one two"], 1]);
});

test("with a full spool the agent is made to wait, and nothing is lost", async () => {
  const { rig, chat, prompt } = await startAnswering();
  rig.wire.cut();
  const piece = "x".repeat(256 * 1024);
  const count = (3 * MAX_SPOOL_BYTES) / piece.length;
  for (let n = 0; n < count; n++)
    prompt.update({
      sessionUpdate: n % 2 ? "agent_message_chunk" : "agent_thought_chunk",
      content: { type: "text", text: piece },
    });
  prompt.finish();
  await expect.poll(() => spooledBytes(rig)).toBeGreaterThanOrEqual(MAX_SPOOL_BYTES);
  expect(spooledBytes(rig)).toBeLessThan(MAX_SPOOL_BYTES + 2 * piece.length);

  await rig.wire.mend();
  await expect.poll(chat.lastTurn).toMatchObject({ status: "completed" });
  expect((await rig.list())[0].messageCount).toBe(2 + count);
});

test("an op that the server refuses fails the turn, and keeps all before it", async () => {
  const { rig, chat, prompt, say } = await startAnswering();
  rig.wire.cut();
  await say("two");
  await say("x".repeat(MAX_MESSAGE_BYTES));
  await rig.wire.mend();
  expect((await chat.until("failed")).error).toMatch(/limit|large|at most/);
  expect([await chat.texts(), prompt.process.heard.at(-1)]).toEqual([["Go", "one two"], "cancel"]);
});

test("at its limit a host shuts an idle agent down, and else says that the turn waits for room", async () => {
  const { rig, chat, prompt } = await startAnswering({ maxAgents: 1 });
  const [stopped, second] = [await rig.create(), await rig.create()];
  const waiting = ["Wait", expect.stringContaining("Waiting for room")];
  const turnId = await stopped.send("Wait");
  await expect.poll(stopped.texts).toEqual(waiting);
  await second.send("Wait");
  await expect.poll(second.texts).toEqual(waiting);
  await rig.queue.cancel(stopped.access, turnId);
  await stopped.until("cancelled");
  expect(rig.agent.processes).toHaveLength(1);

  prompt.finish();
  (await rig.agent.prompts.take()).say("Done").finish();
  await second.until("completed");
  expect(await second.texts()).toEqual(["Wait", "Done"]);
  expect([(await chat.status()).process, rig.agent.processes.length]).toEqual([null, 2]);
  await chat.exchange("Again", "Yes");
  expect(await chat.texts()).not.toContainEqual(waiting[1]);
});

test("a host whose server never returns finishes its turn, and ends once it has been idle for a while", async () => {
  const { rig, prompt } = await startAnswering();
  const clock = new ManualClock();
  const onUnwanted = vi.fn();
  void untilUnwanted(rig.host, clock, true).then(onUnwanted);
  rig.wire.cut();
  clock.advance(2 * FORGOTTEN_MS);
  prompt.finish();
  await expect.poll(() => rig.host.turns.owesEnding).toBe(true);
  clock.advance(FORGOTTEN_MS - 2000);
  await Promise.resolve();
  expect(onUnwanted).not.toHaveBeenCalled();
  clock.advance(2000);
  await expect.poll(() => onUnwanted.mock.calls).toEqual([["forgotten"]]);
});
