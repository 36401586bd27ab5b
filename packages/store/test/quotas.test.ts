import { append, begin, failTest, finish, ManualClock, put, remove, texts, turn } from "@rejoin/testing";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Store } from "../src/index.ts";
import { MEASURE_MS, RECHECK_MS } from "../src/quotas/user-quota.ts";
import { DATABASES, newConversation } from "./open-store.ts";

const LIMIT = 100_000;
const OVER = { code: "too_large", reason: "quota" };
const words = (length) => "x".repeat(length);
const file = (id) => ({ id, name: id, mediaType: "text/plain" });

describe.for(Object.keys(DATABASES))("on %s", (kind) => {
  const clock = new ManualClock();
  const open = () => Store.open({ location: database.location, clock, ownerId: "owner", onError: failTest });
  let database;
  let store;
  let guests = 0;
  beforeAll(async () => {
    database = await DATABASES[kind]();
    store = await open();
    await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  });
  afterAll(() => store.close().then(database.cleanUp));

  async function newGuest() {
    const userId = `guest${++guests}`;
    await store.accounts.ensureUser({ id: userId, name: "Guest" });
    await store.quotas.setLimit(userId, LIMIT);
    const access = { conversationId: (await store.createConversation(userId, {})).id, userId };
    const used = async () => (await store.quotas.read(userId)).usedBytes;
    return { userId, access, used, write: (...ops) => store.write(access, { ops }) };
  }

  test("writes that are sent at once do not overshoot, and the owner has no limit", async () => {
    const { write, used } = await newGuest();
    const outcomes = await Promise.allSettled(Array.from({ length: 20 }, (_, n) => write(put(`m${n}`, words(10_000)))));
    expect(outcomes.map(({ status }) => status).lastIndexOf("fulfilled")).toBe(8);
    expect(outcomes.at(-1).reason).toMatchObject(OVER);
    expect(await used()).toBeLessThanOrEqual(LIMIT);
    expect((await store.quotas.read("owner")).limitBytes).toBeNull();
  });

  test("empty rows, appends, attachments, forks and conversations all count", async () => {
    const { userId, access, write } = await newGuest();
    await expect(write(...Array.from({ length: 500 }, (_, n) => put(`m${n}`, "")))).rejects.toMatchObject(OVER);
    await expect(write(...Array.from({ length: 500 }, (_, n) => turn(`t${n}`, "completed")))).rejects.toMatchObject(
      OVER,
    );
    await write(put("p", words(30_000)), begin("m"), append("m", words(30_000)), finish("m"), begin("n"));
    await expect(write(append("n", words(40_000)))).rejects.toMatchObject(OVER);
    await expect(store.forkConversation(access, { id: `${userId}-fork` })).rejects.toMatchObject(OVER);
    await expect(store.attachments.add(access, file("a"), Buffer.alloc(40_000))).rejects.toMatchObject(OVER);
    await store.attachments.add(access, file("a"), Buffer.alloc(32_000));
    await expect(store.createConversation(userId, {})).rejects.toMatchObject(OVER);
  });

  test("over the limit, a guest can still resend, end a turn and delete", async () => {
    const { userId, access, write } = await newGuest();
    const first = { ops: [turn("t", "running"), begin("m"), append("m", "Begun")], producer: { id: "p", n: 1 } };
    await store.write(access, first);
    await store.attachments.add(access, file("a"), Buffer.alloc(10));
    await store.quotas.setLimit(userId, 0);
    await expect(write(append("m", "!"))).rejects.toMatchObject(OVER);
    await store.write(access, first);
    await store.attachments.add(access, file("a"), Buffer.alloc(10));
    await store.createConversation(userId, { id: access.conversationId });
    await write(finish("m"), turn("t", "failed"));
    await write(remove("m"));
  });

  test("deleting a message or a conversation makes room at once, and the trash does not", async () => {
    const { userId, access, write } = await newGuest();
    const other = { conversationId: (await store.createConversation(userId, {})).id, userId };
    await write(put("m", words(80_000)));
    await write(remove("m"));
    await write(put("n", words(80_000)));
    const more = () => store.write(other, { ops: [put("m", words(80_000))] });
    await store.trash.add(access, () => {});
    await expect(more()).rejects.toMatchObject(OVER);
    await store.trash.empty(userId);
    await more();
  });

  test("in a shared conversation a guest answers for their own messages and uploads", async () => {
    const { userId, used } = await newGuest();
    const owners = await newConversation(store);
    await store.setMember(owners, userId, "write");
    const before = await used();
    await store.attachments.add(owners, file("big"), Buffer.alloc(2 * LIMIT));
    await store.write(owners, { ops: [put("p", words(2 * LIMIT), { data: { attachments: [file("big")] } })] });
    expect(await used()).toBe(before);

    const shared = { ...owners, userId };
    await store.write(shared, { ops: [begin("m"), append("m", words(20_000))] });
    await store.write(shared, { ops: [append("m", words(20_000))] });
    await store.attachments.add(shared, file("own"), Buffer.alloc(40_000, 1));
    expect((await used()) - before).toBeGreaterThan(80_000);
    await expect(store.write(shared, { ops: [put("n", words(40_000))] })).rejects.toMatchObject(OVER);
  });

  test("an agent's answer is never refused, and is counted at the next measure", async () => {
    const { access, write } = await newGuest();
    await store.write({ ...access, userId: null }, { ops: [put("answer", words(2 * LIMIT))] });
    clock.advance(MEASURE_MS);
    let n = 0;
    await expect.poll(() => write(put(`m${n++}`, "")).catch((error) => error)).toMatchObject(OVER);
  });

  if (kind !== "PostgreSQL") return;

  test("another server keeps a writer's order while it measures, and hears of a new limit", async () => {
    const { userId, access } = await newGuest();
    const there = await open();
    onTestFinished(() => there.close());
    const write = (op) => there.write(access, { ops: [op] });
    await Promise.all([begin("m"), ..."abc".split("").map((text) => append("m", text))].map(write));
    expect(texts((await store.readMessages(access, { limit: 1 })).rows)).toEqual(["abc"]);

    await expect(write(put("n", words(LIMIT)))).rejects.toMatchObject(OVER);
    await store.quotas.setLimit(userId, null);
    clock.advance(RECHECK_MS);
    await write(put("n", words(LIMIT)));
  });
});
