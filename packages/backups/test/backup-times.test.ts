import { appendFileSync } from "node:fs";
import { ClaudeLines, ManualClock } from "@rejoin/testing";
import { expect, test, vi } from "vitest";
import { STORE_CHECK_WITHIN_MS, STORE_SAVE_WITHIN_MS } from "../src/backup-times.ts";
import { startRig } from "./rig.ts";

async function start() {
  const clock = new ManualClock();
  const rig = await startRig(clock);
  const lines = new ClaudeLines();
  const path = rig.claudeFile(`${lines.id}.jsonl`, lines.chat("one"));
  const now = () => new Date(clock.now()).toISOString();
  return { rig, clock, lines, path, now, times: async () => (await rig.status()).lastBackup };
}

test("a check that finds nothing is no save, and both times outlast a restart", async () => {
  const { rig, clock, lines, path, now, times } = await start();
  expect(await times()).toEqual({ savedAt: null, checks: [] });
  await rig.import();
  const savedAt = now();
  clock.jump(3_600_000);
  await rig.import();
  const checks = [{ host: "desk", at: now() }];
  clock.jump(3_600_000);
  await rig.restart();
  expect(await times()).toEqual({ savedAt, checks });

  appendFileSync(path, lines.chat("two"));
  await rig.backupApi.call("reportImport", {
    host: "laptop",
    progress: null,
    failed: [],
    failedCount: 0,
    checked: true,
  });
  await rig.sessions.check(await rig.conversation(lines.id));
  expect(await times()).toEqual({ savedAt: now(), checks: [{ host: "laptop", at: now() }, ...checks] });
});

test("an import that breaks off, or finds no folder, is no check", async () => {
  const { rig, times } = await start();
  await rig.import([{ agent: "claude", dir: `${rig.home}/nowhere` }]);
  rig.intercept = (name) => {
    if (name !== "listKnownFiles") throw new Error("Out of reach");
  };
  await expect(rig.import()).rejects.toThrow("Out of reach");
  expect(await times()).toEqual({ savedAt: null, checks: [] });
});

test("a follower's save is stored without a quit, and its idle checks cost one write in a quarter of an hour", async () => {
  const { rig, clock, now, times } = await start();
  const checked = () => expect.poll(async () => (await times()).checks[0]?.at).toBe(now());
  await rig.follow(rig.roots);
  await checked();
  const first = await times();
  const writes = vi.spyOn(rig.store.settings, "set");
  clock.advance(STORE_SAVE_WITHIN_MS);
  await expect.poll(() => writes).toHaveResolvedTimes(1);
  expect(await rig.store.settings.get("backupTimes")).toEqual(first);

  let broadcasts = 0;
  rig.importers.changed.add(() => broadcasts++);
  const minutes = STORE_CHECK_WITHIN_MS / 60_000 + 2;
  for (let minute = 0; minute < minutes; minute++) {
    clock.advance(60_000);
    await checked();
  }
  await expect.poll(() => writes).toHaveResolvedTimes(2);
  expect(broadcasts).toBeLessThanOrEqual(minutes + 1);
  expect((await times()).savedAt).toBe(first.savedAt);
});
