import { changePreferences, Store } from "@rejoin/store";
import { assertNoBackgroundErrors, createDatabase, failTest, ManualClock, put, runSql } from "@rejoin/testing";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { decideResume } from "../src/resume-decision.ts";

let url, store, clock;
beforeEach(async () => {
  url = await createDatabase();
  clock = new ManualClock();
  store = await Store.open({ location: { url }, clock, onError: failTest });
  await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  await changePreferences(store.settings, { autoResume: true });
});
afterEach(() => store.close());

const decide = (request) => decideResume(store, { userId: "owner", workspace: "/app", ...request });
const accessTo = (conversationId) => ({ conversationId, userId: "owner" });
const spoil = (id) => runSql(url, `update messages set data = '{' where conversation_id like '${id}'`);

/** Oldest first. */
async function use(ids, workspace = "/app") {
  for (const id of ids) {
    clock.jump(1);
    await store.createConversation("owner", { id, title: `About\n${id}`, workspace });
    await store.write(accessTo(id), { ops: [put("m", "hi")] });
  }
}

test("an id or --continue wins, then --fresh, then the setting, and those are silent", async () => {
  await use(["a", "b"]);
  const quiet = (decision, conversationId = null) => ({ decision, conversationId, skipped: 0, receipt: null });
  expect(await decide({ conversation: "a", continue: true, fresh: true })).toEqual(quiet("explicit", "a"));
  expect(await decide({ conversation: " ", fresh: true })).toEqual(quiet("fresh"));
  await changePreferences(store.settings, { autoResume: false });
  expect(await decide({ continue: true, fresh: true })).toEqual(quiet("explicit", "b"));
  const lists = vi.spyOn(store, "listConversations");
  expect([await decide(), lists.mock.calls]).toEqual([quiet("disabled"), []]);
});

test("an id that names nothing starts fresh, and says so", async () => {
  await use(["a"]);
  expect(await decide({ conversation: "nonsense" })).toEqual({
    decision: "none",
    conversationId: null,
    skipped: 0,
    receipt: "Starting fresh: there is no conversation with the id nonsense.",
  });
});

test("resumes the workspace's newest, however many archived, unused and other ones are newer", async () => {
  expect(await decide()).toMatchObject({
    decision: "none",
    receipt: "Starting fresh: there is nothing to resume in /app.",
  });
  await use(["old", "wanted", "archived"]);
  await store.updateConversation(accessTo("archived"), { archived: true });
  await use(["elsewhere"], "/app/sub");
  for (let n = 0; n < 12; n++) await store.createConversation("owner", { workspace: "/app" });
  expect(await decide()).toEqual({
    decision: "resume",
    conversationId: "wanted",
    skipped: 0,
    receipt: "Resumed “About wanted”.",
  });
});

test("skips and counts what cannot be loaded, and tries ten at most", async () => {
  await use(["good", ...Array.from({ length: 9 }, (_, n) => `bad${n}`)]);
  await spoil("bad%");
  expect(await decide()).toMatchObject({
    conversationId: "good",
    skipped: 9,
    receipt: expect.stringContaining("skipped 9"),
  });
  await use(["newest"]);
  await spoil("newest");
  expect(await decide()).toMatchObject({
    decision: "unreadable",
    conversationId: null,
    skipped: 10,
    receipt: expect.stringContaining("“About newest”"),
  });
});

test("a conversation that turns out to be another workspace's stops the walk", async () => {
  await use(["older", "moved"]);
  const list = store.listConversations.bind(store);
  vi.spyOn(store, "listConversations").mockImplementation((...query) =>
    list(...query).finally(() => runSql(url, "update conversations set workspace = '/other' where id = 'moved'")),
  );
  expect(await decide()).toMatchObject({ decision: "workspace_mismatch", conversationId: null });
});

test("a store that cannot be listed starts fresh, and says so", async () => {
  await runSql(url, "alter table turns rename to lost");
  expect(await decide()).toMatchObject({
    decision: "unreadable",
    receipt: expect.stringContaining("could not be listed"),
  });
  expect(assertNoBackgroundErrors).toThrow('"turns" does not exist');
});
