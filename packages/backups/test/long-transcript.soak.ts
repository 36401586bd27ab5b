import { appendFileSync } from "node:fs";
import { ClaudeLines, jsonl } from "@rejoin/testing";
import { expect, test } from "vitest";
import { startRig } from "./rig.ts";

test("a transcript larger than the queue of writes goes on after a restart", { timeout: 180_000 }, async () => {
  const rig = await startRig();
  const lines = new ClaudeLines();
  const padding = jsonl({ type: "progress", sessionId: lines.id, data: "x".repeat(2 ** 20) }).repeat(130);
  const path = rig.claudeFile(`${lines.id}.jsonl`, lines.chat("first", "ok") + padding);
  await rig.import();
  await rig.restart();
  appendFileSync(path, lines.chat("after the restart"));
  await rig.import();
  expect(await rig.texts(lines.id)).toEqual(["first", "ok", "after the restart"]);
});
