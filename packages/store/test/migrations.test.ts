import { readFileSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "@rejoin/protocol";
import { createBlankDatabase, ManualClock, put, runSql } from "@rejoin/testing";
import { expect, test } from "vitest";
import { MIGRATIONS_FOLDER } from "../src/paths.ts";
import { newConversation, openStore } from "./open-store.ts";

const { entries } = JSON.parse(readFileSync(join(MIGRATIONS_FOLDER, "meta/_journal.json"), "utf8"));
const INDEXED = `
  insert into search_entries values ('old', 1, 'quokka @2900');
  insert into search_positions values ('old', 1)`;

/** With one conversation of one message, and whatever `more` adds. */
async function databaseAt(tag, more) {
  const url = await createBlankDatabase();
  const applied = entries.filter((entry) => entry.tag <= tag);
  await runSql(
    url,
    `
    ${applied.map((entry) => readFileSync(join(MIGRATIONS_FOLDER, `${entry.tag}.sql`), "utf8")).join(";")};
    create schema drizzle;
    create table drizzle.__drizzle_migrations (id serial primary key, hash text not null, created_at bigint);
    insert into drizzle.__drizzle_migrations (hash, created_at) values ${applied.map(({ when }) => `('', ${when})`)};
    insert into users (id, name, created_at) values ('owner', 'Owner', now());
    insert into conversations (id, owner_id, title, workspace, head, last_message_ordinal, message_count, created_at, updated_at)
    values ('old', 'owner', 'Old', '/app', 1, 1, 1, now(), now());
    insert into messages values ('old', 'm', 1, 1, 'writer', false, null, null, 'assistant', 'text', 'complete', 6, 6, 'quokka', '{"a":1}', now(), now());
    ${more}`,
  );
  return url;
}

test.for([
  ["0000_core", ""],
  ["0001_transcripts", INDEXED],
  ["0005_epochs_and_gateways", ""],
])("data from schema %s opens whole, can be added to, and is found by search", async ([tag, more]) => {
  const url = await databaseAt(tag, more);
  const store = await openStore({ url }, systemClock);
  const access = { conversationId: "old", userId: "owner" };
  await store.search.index.start();
  expect((await store.listConversations("owner", { limit: 1 })).conversations).toMatchObject([{ unread: false }]);
  await store.write(access, { ops: [put("n", "new")] });
  expect(await store.getConversation(access)).toMatchObject({
    title: "Old",
    source: null,
    disk: null,
    messageCount: 2,
  });
  expect((await store.readMessages(access, { limit: 5 })).rows).toMatchObject([
    { text: "quokka", data: { a: 1 } },
    { text: "new" },
  ]);
  await expect
    .poll(() => store.search.find("owner", { q: "quokka", project: "/app", limit: 5 }))
    .toMatchObject({ hits: [{ messageId: "m" }] });
  await store.close();
});

test("a user who was removed under schema 0006 is no longer a member", async () => {
  const url = await databaseAt(
    "0006_attention",
    `insert into users (id, name, removed, created_at) values ('former', 'Former', true, now());
    update conversations set members = '{"former": "write", "guest": "read"}'`,
  );
  const store = await openStore({ url }, systemClock);
  const { members } = await store.getConversation({ conversationId: "old", userId: "owner" });
  await store.close();
  expect(members).toEqual({ guest: "read" });
});

test("an index of older terms answers while it is built again, after what is written meanwhile", async () => {
  const url = await databaseAt(
    "0008_pane_initial_state",
    `update messages set text = 'quokka Straße';
    insert into search_entries values ('old', 1, 'quokka straße #1');
    insert into search_positions values ('old', 1)`,
  );
  const clock = new ManualClock();
  const store = await openStore({ url }, clock);
  const count = async (q) => (await store.search.find("owner", { q, limit: 5 })).hits.length;
  await store.search.index.start();
  expect([await count("quokka"), await count("strasse"), store.search.index.unindexed("owner")]).toEqual([1, 0, 1]);

  const live = await newConversation(store);
  // It fills a step by itself.
  await store.write(live, { ops: [put("new", "wombat ".repeat(20_000))] });
  const firstStep = store.search.index.progressed.next().then(() => store.search.index.unindexed("owner"));
  await clock.advance(100);
  expect([await firstStep, await count("wombat")]).toEqual([1, 1]);
  await expect.poll(() => count("strasse")).toBe(1);
  await store.close();

  const again = await openStore({ url });
  await again.search.index.start();
  expect(again.search.index.unindexed("owner")).toBe(0);
  await again.close();
});
