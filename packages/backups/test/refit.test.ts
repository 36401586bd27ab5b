import { appendFileSync, writeFileSync } from "node:fs";
import { MAX_CHUNK_BYTES } from "@rejoin/protocol";
import { ClaudeLines, jsonl, runSql } from "@rejoin/testing";
import { beforeEach, expect, test, vi } from "vitest";
import { CHECKPOINT_BYTES } from "../src/projection.ts";
import { startRig } from "./rig.ts";

let rig, lines, id, records, path, access, before;
beforeEach(async () => {
  rig = await startRig();
  lines = new ClaudeLines();
  id = lines.id;
  records = [lines.user("one"), lines.assistant("two"), lines.user("three"), lines.call("call", "Bash", {})];
  path = rig.claudeFile(`${id}.jsonl`, jsonl(...records));
  await rig.import();
  access = await rig.access(id);
  before = await rig.messages(id);
  await rig.store.setStarred(access, before[2].id, true);
  await rig.store.readMarks.advance(access, Number.MAX_SAFE_INTEGER);
});
const rewrite = (...all) => {
  writeFileSync(path, jsonl(...all));
  return rig.import();
};
const read = async (query) =>
  (await rig.store.readMessages(access, { limit: 1, ...query })).rows.map(({ text }) => text);
const marks = async (linked = before[2].id) => ({
  starred: await read({ starredBy: "owner" }),
  linked: await read({ around: linked }),
  firstUnread: (await rig.store.readMarks.get(access)).firstUnreadId,
});
const HELD = { starred: ["three"], linked: ["three"], firstUnread: null };
const inserted = () => new ClaudeLines().assistant("inserted", {}, { parentUuid: records[0].uuid });

test("a rewrite changes only the rows that differ, and they keep their ids", async () => {
  await rewrite(...JSON.parse(JSON.stringify(records).replace('"two"', '"TWO"')));
  const after = await rig.messages(id);
  expect(after).toEqual(before.with(1, { ...before[1], text: "TWO", seq: expect.any(Number) }));
  expect(await marks()).toEqual(HELD);
});

test("stars, links and read marks follow rows that have to move, again and again, and the file is followed on", async () => {
  const extra = inserted();
  await rewrite(records[0], extra, ...records.slice(1));
  const once = (await rig.messages(id))[3].id;
  await rewrite(records[0], new ClaudeLines().user("/also", { isMeta: true }), extra, ...records.slice(1));
  expect(await rig.texts(id)).toEqual(["one", "/also", "inserted", "two", "three", ""]);
  expect([await marks(), await marks(once)]).toEqual([HELD, HELD]);

  await rig.restart();
  appendFileSync(path, jsonl(lines.result("call", "done"), lines.assistant("four")));
  await rig.import();
  const [, , , , third, call, last] = await rig.messages(id);
  expect([third.promptIndex, call.data.output, (await marks()).firstUnread]).toEqual([2, "done", call.id]);
  expect(last.text).toBe("four");
});

test("a message that was taken back can come again", async () => {
  await rewrite(...records.slice(0, 3), lines.assistant("instead"));
  appendFileSync(path, jsonl(records[3], lines.result("call", "done")));
  await rig.import();
  expect((await rig.messages(id)).slice(3)).toMatchObject([{ text: "instead" }, { data: { output: "done" } }]);
});

test.each([1, 2, 3])("a refit that is cut off at its commit %i is finished after a restart", async (cut) => {
  const mutate = rig.store.mutate.bind(rig.store);
  let commits = 0;
  vi.spyOn(rig.store, "mutate").mockImplementation((one) =>
    ++commits >= cut ? Promise.reject(new Error("Cut")) : mutate(one),
  );
  expect((await rewrite(records[0], inserted(), ...records.slice(1))).failed).toHaveLength(1);
  await rig.restart();
  await rig.import();
  expect([await rig.texts(id), await marks()]).toEqual([["one", "inserted", "two", "three", ""], HELD]);
});

test("a refit that was cut off is finished though the file has been rewritten again", async () => {
  const mutate = rig.store.mutate.bind(rig.store);
  let commits = 0;
  vi.spyOn(rig.store, "mutate").mockImplementation((one) =>
    ++commits >= 2 ? Promise.reject(new Error("Cut")) : mutate(one),
  );
  const changed = JSON.parse(JSON.stringify(records).replace('"two"', '"TWO"'));
  expect((await rewrite(...changed)).failed).toHaveLength(1);
  vi.restoreAllMocks();
  expect((await rewrite(changed[0], inserted(), ...changed.slice(1))).failed).toEqual([]);
  expect([await rig.texts(id), await marks()]).toEqual([["one", "inserted", "TWO", "three", ""], HELD]);
});

test("rows that an earlier reader numbered are read again in the background, and keep what refers to them", async () => {
  await runSql(
    rig.url,
    `update stars set message_id = 'imported-1-3';
     update messages set id = 'imported-1-' || ordinal;
     update messages set role = 'system', kind = 'context' where ordinal = 2;
     update conversations set reading = reading || '{"basis": "reader 1 1"}'`,
  );
  await rig.restart();
  await expect
    .poll(() => runSql(rig.url, "select from conversations where reading ->> 'basis' like 'reader 4 %'"))
    .toHaveLength(1);
  const after = await rig.messages(id);
  expect([after[0].id, after.map(({ kind }) => kind)]).toEqual(["imported-1-1", ["text", "text", "text", "tool"]]);
  expect([await marks("imported-1-3"), await read({ around: "imported-1-2" })]).toEqual([HELD, ["two"]]);
});

test("after a restart, a long backup is read on from its checkpoint", async () => {
  const padding = jsonl({ type: "padding", text: "x".repeat(CHECKPOINT_BYTES + MAX_CHUNK_BYTES) });
  appendFileSync(path, padding);
  await rig.import();
  await rig.restart();
  const findChunk = vi.spyOn(rig.store.transcripts, "findChunk");
  appendFileSync(path, jsonl(records[0], lines.result("call", "done"), lines.assistant("four")));
  await rig.import();
  expect(findChunk.mock.calls.filter(([, , , byte]) => byte < CHECKPOINT_BYTES)).toEqual([]);
  expect((await rig.messages(id)).slice(3)).toMatchObject([{ data: { output: "done" } }, { text: "four" }]);
});

test("a conversation that was recovered with no agent waits for its file to be imported again", async () => {
  await runSql(
    rig.url,
    `update conversations set source_agent = null, source_id = null, reading = reading || '{"basis": "lost"}'`,
  );
  await rig.restart();
  await expect(rig.transcript(access.conversationId)).rejects.toMatchObject({ code: "not_found" });
  appendFileSync(path, jsonl(lines.result("call", "done"), lines.assistant("four")));
  await rig.import();
  expect(await rig.texts(id)).toEqual(["one", "two", "three", "", "four"]);
});
