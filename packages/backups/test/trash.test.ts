import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { ClaudeLines } from "@rejoin/testing";
import { beforeEach, expect, test } from "vitest";
import { startRig } from "./rig.ts";

let rig, lines, path, access;
beforeEach(async () => {
  rig = await startRig();
  lines = new ClaudeLines();
  path = rig.claudeFile(`${lines.id}.jsonl`, lines.chat("parent", "ok"));
  await rig.import();
  access = await rig.access(lines.id);
});

const trash = (which) => rig.store.trash.add(which, () => {});
const titles = async (filter) => (await rig.list(filter)).map(({ title }) => title).sort();

async function addSubagent(name) {
  const subagent = new ClaudeLines({ sessionId: lines.id, isSidechain: true });
  rig.claudeFile(`${lines.id}/subagents/agent-${name}.jsonl`, subagent.chat(name, "done"));
  await rig.import();
  const all = [...(await rig.list()), ...(await rig.list({ trashed: true }))];
  return { conversationId: all.find(({ title }) => title === name).id, userId: "owner" };
}

test("its transcript goes on being backed up, and its loss is not counted until it is restored", async () => {
  await trash(access);
  appendFileSync(path, lines.chat("more", "fine"));
  await rig.import();
  const whole = readFileSync(path);
  rmSync(path);
  await rig.import();
  expect([await titles(), await titles({ trashed: true })]).toEqual([[], ["parent"]]);
  expect(await rig.store.transcripts.losses.list("owner")).toEqual([]);

  await rig.store.trash.takeOut(access);
  expect(await rig.texts(lines.id)).toEqual(["parent", "ok", "more", "fine"]);
  expect(await rig.store.transcripts.losses.list("owner")).toHaveLength(1);
  await rig.restore(lines.id);
  expect(readFileSync(path)).toEqual(whole);
});

test("subagents go and return with their parent, even late ones, but not one that was deleted before", async () => {
  await addSubagent("early");
  const own = await addSubagent("own");
  await trash(own);
  const trashedAt = new Date(Date.parse((await rig.store.getConversation(own)).trashedAt) - 1000);
  await rig.store.mutate({ ...own, userId: null, needs: {}, apply: (one) => one.putConversation({ trashedAt }) });
  await trash(access);
  const late = await addSubagent("late");
  expect([await titles(), await titles({ trashed: true, subagents: false })]).toEqual([[], ["own", "parent"]]);

  await rig.store.trash.takeOut(late);
  expect([await titles(), await titles({ trashed: true })]).toEqual([["early", "late", "parent"], ["own"]]);
});

test("deleted for good, it takes its subagents and its backup along, and is not imported again", async () => {
  await addSubagent("early");
  await trash(access);
  await rig.store.trash.empty("owner");
  appendFileSync(path, lines.chat("more", "fine"));
  await rig.import();
  expect([await titles(), await titles({ trashed: true })]).toEqual([[], []]);
  await expect.poll(async () => (await rig.store.transcripts.load(access.conversationId)).revisions).toEqual([]);
});
