import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { assertClosed } from "@rejoin/agents";
import { ClaudeLines, jsonl, writeTo } from "@rejoin/testing";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

test("a prompt to a damaged session is held, can be sent anyway, and is held again by new damage", async () => {
  const rig = await startCoding();
  const lines = new ClaudeLines({ cwd: rig.workspace });
  const records = ["one", "two", "three"].flatMap((text, year) => [
    lines.user(text, { timestamp: `${2001 + year}-01-01T00:00:00Z` }),
    lines.assistant("ok", {}, { timestamp: `${2001 + year}-01-01T00:00:01Z` }),
  ]);
  const path = join(rig.home, ".claude/projects/-app", `${lines.id}.jsonl`);
  const breakAt = (index) => writeTo(path, jsonl(...records.with(index, { ...records[index], parentUuid: "gone" })));
  breakAt(2);
  await rig.import();
  const chat = rig.open((await rig.list())[0].id);

  expect(await chat.refusal("Go")).toContain("would forget the turn before line 3");
  expect((await chat.status()).obstacle).toMatchObject({ reason: "damaged", remedy: "repair" });
  expect(rig.agent.processes).toEqual([]);
  await rig.coding.acceptDamage(chat.id);
  await chat.resume();
  const prompt = await rig.agent.prompts.take();
  expect(prompt.text).toBe("Go");
  await expect(rig.coding.withoutAgent(chat.id, async () => {})).rejects.toThrow("The agent is working");
  prompt.say("Gone").finish();
  await chat.until("completed");
  expect((await chat.status()).obstacle).toBeNull();

  breakAt(4);
  expect((await chat.status()).obstacle.message).toContain("the 2 turns before line 5");

  const session = { agent: "claude", sessionId: lines.id, path };
  const machine = { environment: { home: rig.home, env: {} }, clock: rig.clock };
  const [reading, writing] = [openSync(path, "r"), openSync(path, "a")];
  await expect(assertClosed(session, machine)).rejects.toThrow(`process ${process.pid} has it`);
  closeSync(writing);
  await assertClosed(session, machine).finally(() => closeSync(reading));
});
