import {
  append,
  begin,
  createBlankDatabase,
  createDatabase,
  DATABASE_AWAY,
  failTestUnless,
  ManualClock,
  put,
  remove,
  replay,
  runSql,
  TestPostgres,
  texts,
} from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { newConversation, openStore } from "./open-store.ts";

async function open(url, onError) {
  const store = await openStore({ url }, new ManualClock(), onError);
  onTestFinished(() => store.close());
  return store;
}

test("two writers in two processes never make a reader skip a change", async () => {
  const url = await createBlankDatabase();
  // At once, so that they also race to migrate the empty database.
  const stores = await Promise.all([open(url), open(url)]);
  const conversations = [await newConversation(stores[0]), await newConversation(stores[0])];
  const writing = stores.map(async (store, writer) => {
    for (let n = 0; n < 30; n++) {
      const inOppositeOrders = writer ? conversations : conversations.toReversed();
      const ops = (k) => [put(`w${writer}-${n}-${k}`, "x")];
      await Promise.all([0, 1].flatMap((k) => inOppositeOrders.map((access) => store.write(access, { ops: ops(k) }))));
    }
  });
  const seqs = [];
  for (let at = 0; at < 120; ) {
    const { entries, to } = await stores[0].readFeed(conversations[0], at);
    seqs.push(...entries.map(({ change }) => change.seq));
    at = to;
  }
  await Promise.all(writing);
  expect(seqs).toEqual(Array.from({ length: 120 }, (_, index) => index + 1));
});

test("while the database is down writes fail as retryable, and afterwards they resume", async () => {
  const postgres = await TestPostgres.start();
  onTestFinished(() => postgres.destroy());
  const store = await open(postgres.url, failTestUnless(DATABASE_AWAY));
  const access = await newConversation(store);
  const second = { ops: [append("m", "b")], producer: { id: "p", n: 2 } };
  await store.write(access, { ops: [begin("m"), append("m", "a")], producer: { id: "p", n: 1 } });

  await postgres.crash();
  await expect(store.write(access, second)).rejects.toMatchObject({ code: "upstream_failure", retryable: true });
  await postgres.start();
  await store.write(access, second);
  expect(replay((await store.readFeed(access, 0)).entries.map(({ change }) => change)).get("m")).toBe("ab");
});

test("a commit that fails, as on a full disk, is neither acknowledged nor published", async () => {
  const url = await createDatabase();
  const store = await open(url);
  const access = await newConversation(store);
  await runSql(
    url,
    `create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
     create constraint trigger no_room after insert on messages initially deferred for each row execute function no_room()`,
  );
  const published = [];
  store.events.committed.add((commit) => published.push(commit));
  await expect(store.write(access, { ops: [put("m", "lost")] })).rejects.toMatchObject({ retryable: true });
  expect(published).toEqual([]);

  await runSql(url, "drop trigger no_room on messages");
  expect(await store.write(access, { ops: [put("m", "kept")] })).toBe(1);
  expect(texts((await store.readMessages(access, { limit: 9 })).rows)).toEqual(["kept"]);
});

test("what is deleted leaves no content behind", async () => {
  const url = await createDatabase();
  const store = await open(url);
  const [kept, removed] = [await newConversation(store), await newConversation(store, { title: "secret" })];
  for (const access of [kept, removed]) {
    await store.write(access, { ops: [begin("m", { text: "secret", data: { secret: 1 } }), append("m", "secret")] });
  }
  await store.write(kept, { ops: [remove("m")] });
  await store.deleteConversation(removed);
  for (const table of ["conversations", "messages", "pieces"]) {
    expect(JSON.stringify(await runSql(url, `select * from ${table}`))).not.toContain("secret");
  }
});

test("a database that could not hold every text is refused", async () => {
  const url = await createBlankDatabase("encoding 'LATIN1'");
  await expect(openStore({ url })).rejects.toThrow("Its encoding is LATIN1");
});

test("a database from a newer release is refused", async () => {
  const url = await createDatabase();
  await open(url);
  await runSql(url, "insert into drizzle.__drizzle_migrations (hash, created_at) values ('future', 9999999999999)");
  await expect(openStore({ url })).rejects.toThrow("newer Rejoin");
});
