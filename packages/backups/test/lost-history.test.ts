import { appendFileSync, closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, codexLines, jsonl, ManualClock, writeTo } from "@rejoin/testing";
import { beforeEach, expect, test } from "vitest";
import { LOSS_QUIET_MS } from "../src/loss-watch.ts";
import { startRig } from "./rig.ts";

let rig, clock, lines, id, path;
beforeEach(async () => {
  clock = new ManualClock();
  rig = await startRig(clock);
  lines = new ClaudeLines();
  id = lines.id;
  path = rig.claudeFile(`${id}.jsonl`, lines.chat("first", "ok"));
  await rig.import();
});
const recordsOf = (file) => readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);
const state = async () => {
  const { disk, title } = await rig.conversation(id);
  return [disk, title, await rig.texts(id)];
};

test("a file with only its newest turn is marked, is followed after the old turns, and is restored joined", async () => {
  const old = readFileSync(path, "utf8");
  const [question] = await rig.messages(id);
  writeFileSync(path, jsonl(lines.user("second", { parentUuid: null })));
  await rig.import();
  await rig.restart();
  appendFileSync(path, jsonl(lines.assistant("fine")));
  await rig.import();
  expect(await state()).toEqual(["replaced", "first", ["first", "ok", "second", "fine"]]);

  appendFileSync(path, lines.chat("not yet backed up"));
  await expect(rig.restore(id)).rejects.toMatchObject({ reason: "differs" });
  await rig.restore(id, { replace: true });
  const joined = recordsOf(path);
  expect(readFileSync(path, "utf8").startsWith(old)).toBe(true);
  expect(joined.map(({ parentUuid }) => parentUuid)).toEqual([null, ...joined.slice(0, -1).map(({ uuid }) => uuid)]);
  expect(await state()).toEqual(["present", "first", ["first", "ok", "second", "fine", "not yet backed up"]]);
  expect((await rig.messages(id))[0].id).toBe(question.id);
});

test("what a rewrite repeats is shown and restored once, however often the file loses history", async () => {
  const second = lines.chat("second", "fine");
  writeFileSync(path, second);
  await rig.import();
  writeFileSync(path, `${second.split("\n")[1]}\n${lines.chat("third")}`);
  await rig.import();
  expect(await state()).toEqual(["replaced", "first", ["first", "ok", "second", "fine", "third"]]);
  rmSync(path);
  await rig.restore(id);
  expect(recordsOf(path)).toHaveLength(5);
});

test("a rollout that is deleted while Codex writes on keeps its header and its folder", async () => {
  const at = (second, record) => ({ ...record, timestamp: `2026-01-01T00:00:0${second}.000Z` });
  const name = `sessions/2026/01/02/${codexLines.nameOf(id)}`;
  const rollout = rig.codexFile(name, jsonl(codexLines.meta(id), at(1, codexLines.said("user", "old"))));
  rmSync(path);
  await rig.import();
  rig.codexFile(name, jsonl(at(2, codexLines.said("user", "new"))));
  await rig.import();
  const [conversation] = await rig.list({ agent: "codex" });
  expect(conversation).toMatchObject({ disk: "replaced", title: "old", workspace: "/no/such/folder", messageCount: 2 });
  const held = openSync(rollout, "a");
  await expect(rig.restore(conversation.id, { replace: true })).rejects.toMatchObject({ reason: "elsewhere" });
  closeSync(held);
  await rig.restore(conversation.id, { replace: true });
  expect(recordsOf(rollout).map(({ type }) => type)).toEqual(["session_meta", "response_item", "response_item"]);
});

test("an answer that its agent takes back is no loss", async () => {
  const [prompt] = recordsOf(path);
  writeFileSync(path, jsonl(prompt, lines.assistant("better", {}, { parentUuid: prompt.uuid })));
  await rig.import();
  expect(await state()).toEqual(["present", "first", ["first", "better"]]);
});

test("a clean-up is told of once, even across a restart, and is restored by project or all at once", async () => {
  const others = ["/one", "/one", "/two"].map((cwd) => {
    const session = new ClaudeLines({ cwd });
    return rig.claudeFile(`${session.id}.jsonl`, session.chat(`in ${cwd}`));
  });
  rig.claudeFile(`${id}/subagents/agent-a.jsonl`, new ClaudeLines({ sessionId: id }).chat("task"));
  await rig.import();
  for (const doomed of [...others, join(path, "..", id)]) rmSync(doomed, { recursive: true });
  await rig.import();
  writeFileSync(path, "");
  await rig.import();
  await rig.restart();
  const told = async () => {
    const announced = rig.backups.losses.announced.next();
    await clock.advance(LOSS_QUIET_MS);
    return (await announced).length;
  };
  expect([await told(), await rig.store.transcripts.losses.claimUntold()]).toEqual([4, false]);
  expect((await rig.status()).newlyLost).toBe(4);
  await rig.importers.acknowledgeLosses();
  expect((await rig.status()).newlyLost).toBe(0);

  expect(await rig.transcripts.restoreAll({ project: "/one" })).toEqual({ restored: 2, failed: [] });
  expect(others.map(existsSync)).toEqual([true, true, false]);
  writeTo(join(others[2], "a folder is in its place"), "");
  expect(await rig.transcripts.restoreAll({})).toMatchObject({ restored: 1, failed: [{ title: "in /two" }] });
  expect([await state(), (await rig.list({ gone: true })).length]).toEqual([["present", "first", ["first", "ok"]], 1]);

  rmSync(path);
  await rig.import();
  expect(await told()).toBe(1);
});

const chainOf = (file) => {
  const records = recordsOf(file);
  const chain = [];
  for (let line = records.at(-1); line; line = records.find(({ uuid }) => uuid === line.parentUuid))
    chain.unshift(line);
  return chain.map(({ message: { content } }) => content[0].text ?? content);
};

test("a file that was cut and resumed keeps what it lost, and is restored as one chain", async () => {
  const [prompt] = recordsOf(path);
  writeFileSync(path, jsonl(prompt, lines.user("second", { parentUuid: prompt.uuid })));
  await rig.import();
  expect(await state()).toEqual(["replaced", "first", ["first", "ok", "second"]]);
  await rig.restore(id, { replace: true });
  expect(chainOf(path)).toEqual(["first", "ok", "second"]);
});

test("a restore first takes in what the file has come to hold unseen", async () => {
  writeFileSync(path, lines.chat("second"));
  await rig.restore(id, { replace: true });
  expect([chainOf(path), (await state())[0]]).toEqual([["first", "ok", "second"], "present"]);

  const whole = readFileSync(path);
  rmSync(path);
  await rig.import();
  writeFileSync(path, whole);
  await rig.transcripts.restoreAll({});
  expect((await state())[0]).toBe("present");
});

test("mending the file that lost history, and undoing that, leave the old turns in view", async () => {
  const second = lines.chat("second");
  writeFileSync(path, second);
  await rig.import();
  writeFileSync(path, second.replace("second", "mended"));
  await rig.import();
  expect(await state()).toEqual(["replaced", "first", ["first", "ok", "mended"]]);
  await rig.restore(id, { revision: 2, replace: true });
  expect(await state()).toEqual(["replaced", "first", ["first", "ok", "second"]]);
});
