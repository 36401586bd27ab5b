import { join } from "node:path";
import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { ClaudeLines, jsonl, writeTo } from "@rejoin/testing";
import { stopAll } from "@rejoin/turns";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";
import { contents, startModel } from "./model-rig.ts";

const HOUR_MS = 3_600_000;

async function startAtLimit() {
  const rig = await startModel();
  const turnId = await rig.prompt("first");
  (await rig.model.calls.take()).refuse(429, "Slow down.", { "retry-after": "3600" });
  await rig.untilTurns("failed");
  expect((await rig.turns())[0].limit).toEqual({ resetsAt: new Date(rig.clock.now() + HOUR_MS).toISOString() });
  const wait = () => rig.queue.continue(rig.access, turnId, true);
  async function after(ms) {
    rig.clock.advance(ms);
    await rig.queue.startReady();
    return (await rig.turns()).map(({ status }) => status);
  }
  return { ...rig, turnId, wait, after };
}

test("it continues once, at the reset and ahead of later prompts, and a second limit asks again", async () => {
  const rig = await startAtLimit();
  await Promise.all([rig.wait(), rig.wait()]);
  await rig.prompt("second");
  expect(await rig.after(HOUR_MS)).toEqual(["failed", "queued", "queued"]);
  expect(await rig.after(60_000)).toEqual(["failed", "running", "queued"]);
  const call = await rig.model.calls.take();
  expect(contents(call)).toEqual(["first"]);
  call.refuse(429, "Slow down.", { "retry-after": "60" });
  await rig.untilTurns("failed", "failed", "held");
  expect(await rig.after(HOUR_MS)).toEqual(["failed", "failed", "queued"]);
});

test.each([
  ["cancelled", (rig, id) => rig.queue.withdraw(rig.access, id)],
  ["forked", (rig) => rig.queue.cancelAwaitingReset(rig.access)],
  ["moved to the trash", (rig) => rig.queue.change(rig.access, {}, stopAll)],
])("the wait ends when it is %s, and can be asked for again", async (_, cancel) => {
  const rig = await startAtLimit();
  await cancel(rig, await rig.wait());
  expect(await rig.after(2 * HOUR_MS)).toEqual(["failed", "cancelled"]);
  await rig.wait();
  await rig.untilTurns("failed", "running");
});

test.each([
  ["Send now", (rig, id) => rig.queue.release(rig.access, id)],
  ["Continue", (rig) => rig.queue.continue(rig.access, rig.turnId)],
])("%s does not wait", async (_, hurry) => {
  const rig = await startAtLimit();
  await hurry(rig, await rig.wait());
  await rig.untilTurns("failed", "running");
});

test.each([
  [429, {}, { resetsAt: null }],
  [402, { "retry-after": "9".repeat(30) }, { resetsAt: null }],
  [500, { "retry-after": "60" }, null],
])("nothing can wait for a %i with %o", async (status, headers, limit) => {
  const rig = await startModel();
  const turnId = await rig.prompt("first");
  (await rig.model.calls.take()).refuse(status, "No.", headers);
  await rig.untilTurns("failed");
  expect((await rig.turns())[0].limit).toEqual(limit);
  await expect(rig.queue.continue(rig.access, turnId, true)).rejects.toThrow("whose reset is known");
});

test("Claude Code's reset is read from its transcript, unless that line is an earlier turn's", async () => {
  const rig = await startCoding();
  const chat = await rig.create();
  const resetsAt = Math.floor(rig.clock.now() / 1000) + 3600;
  const limited = new RequestError(-32603, "You've hit your limit", { errorKind: "rate_limit" });
  const prompt = await chat.prompt("first");
  const lines = new ClaudeLines({ sessionId: prompt.sessionId, cwd: rig.workspace });
  const timestamp = new Date(rig.clock.now()).toISOString();
  const refused = { timestamp, isApiErrorMessage: true, quotaLimits: { resetsAt } };
  const path = join(rig.home, ".claude/projects/-app", `${prompt.sessionId}.jsonl`);
  writeTo(path, jsonl(lines.user("first", { timestamp }), lines.assistant("Limit", {}, refused)));
  prompt.fail(limited);
  expect((await chat.until("failed")).limit).toEqual({ resetsAt: new Date(resetsAt * 1000).toISOString() });

  rig.clock.advance(1000);
  (await chat.prompt("second")).fail(limited);
  expect((await chat.until("failed")).limit).toEqual({ resetsAt: null });
});
