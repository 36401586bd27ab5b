import { append, begin, createDatabase, finish, put, texts } from "@rejoin/testing";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { MAX_USER_BACKLOG_BYTES } from "../src/write/user-backlogs.ts";
import { newConversation, openStore } from "./open-store.ts";

const LARGE = "x".repeat(1024 * 1024);

async function open() {
  const url = await createDatabase();
  const store = await openStore({ url });
  onTestFinished(() => store.close());
  return { url, store, access: await newConversation(store) };
}

/** Keeps the database busy with any write of that message until what it returns is called. */
async function stall(url, { conversationId }, messageId) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query("begin");
  await client.query("select from messages where (conversation_id, id) = ($1, $2) for update", [
    conversationId,
    messageId,
  ]);
  const blocked = async () =>
    (await client.query("select from pg_locks where transactionid = pg_current_xact_id()::xid and not granted"))
      .rowCount;
  return { begun: () => expect.poll(blocked).toBe(1), end: () => client.end() };
}

test("another conversation does not wait for a large write", async () => {
  const { url, store, access } = await open();
  await store.write(access, { ops: [put("m", "")] });
  const stalled = await stall(url, access, "m");
  const large = store.write(access, { ops: [put("m", LARGE)] });
  await stalled.begun();
  expect(await store.write(await newConversation(store), { ops: [put("m", "Meanwhile")] })).toBe(1);
  await stalled.end();
  expect(await large).toBe(2);
});

test("a conversation's large and small writes keep their order", async () => {
  const { store, access } = await open();
  const published = [];
  store.events.committed.add(({ from, to }) => published.push([from, to]));
  const ops = [begin("m"), append("m", "a"), append("m", LARGE), append("m", "b"), append("m", LARGE), finish("m")];
  expect(await Promise.all(ops.map((op) => store.write(access, { ops: [op] })))).toEqual([1, 2, 3, 4, 5, 6]);
  await store.write(access, { ops: [put("n", "After")] });
  expect(texts((await store.readMessages(access, { limit: 1, before: 2 })).rows)[0] === `a${LARGE}b${LARGE}`).toBe(
    true,
  );
  expect(published.map(([from]) => from)).toEqual([0, ...published.slice(0, -1).map(([, to]) => to)]);
});

test("one user cannot fill the queue for all", async () => {
  const { store, access } = await open();
  await store.accounts.ensureUser({ id: "other", name: "Other" });
  const other = { conversationId: (await store.createConversation("other", {})).id, userId: "other" };
  const heavy = (who) => store.mutate({ ...who, needs: {}, bytes: MAX_USER_BACKLOG_BYTES * 0.6, apply: () => "done" });
  expect(await Promise.allSettled([heavy(access), heavy(access), heavy(other)])).toMatchObject([
    { value: "done" },
    { reason: { code: "rate_limited" } },
    { value: "done" },
  ]);
  expect(await heavy(access)).toBe("done");
});
