import { createHash, randomBytes } from "node:crypto";
import { appendFileSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { systemClock } from "@rejoin/protocol";
import {
  createDatabase,
  failTest,
  failTestUnless,
  makeScratchFolder,
  put,
  removeFolder,
  runSql,
  seedEmbeddedDatabase,
  spoilPage,
  texts,
} from "@rejoin/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openDriver } from "../src/database/open-driver.ts";
import { loadArchive, Store } from "../src/index.ts";
import { newConversation, openStore } from "./open-store.ts";

const scratch = makeScratchFolder();
const SHORT = Array.from({ length: 150 }, (_, n) => put(`m${n}`, `${n} ${"words ".repeat(20)}`));
const LONG = [0, 1].map((n) => put(`long${n}`, randomBytes(30_000).toString("base64")));
const ALL = texts([...SHORT, ...LONG].map(({ message }) => message));
const access = { conversationId: "chat", userId: "owner" };
let files;

beforeAll(async () => {
  const location = { folder: seedEmbeddedDatabase(join(scratch, "sound")) };
  const driver = await openDriver({ location, clock: systemClock, onError: failTest });
  const store = await openStore({ driver });
  await store.accounts.addToken("owner", { hash: "h", label: "CI" });
  await store.write(await newConversation(store, { id: "chat" }), { ops: [...SHORT, ...LONG] });
  await store.mutate({
    ...(await newConversation(store, { id: "answered", agent: "demo" })),
    needs: { messages: ["p"], turns: ["t"] },
    apply(changeset) {
      changeset.putTurn({ id: "t", status: "queued", promptId: "p" }, "driver");
      changeset.putMessage({ id: "p", role: "user", text: "Hello", turnId: "t" }, "driver");
    },
  });
  await store.settings.set("theme", "dark");
  const deleted = await newConversation(store);
  await store.write(deleted, { ops: [put("m", "Unwanted")] });
  await store.deleteConversation(deleted);
  const sql = `select relname, pg_relation_filepath(oid) from pg_class
    union select 'long texts', pg_relation_filepath(reltoastrelid) from pg_class where relname = 'messages'`;
  files = Object.fromEntries(await driver.withConnection((query) => query({ sql, rowMode: "array" })));
  await store.close();
});
afterAll(() => removeFolder(scratch));

/** Gives what a check finds, what a backup says that it lacks, and a store that has loaded the backup. */
async function salvage(spoil) {
  const folder = join(scratch, randomBytes(4).toString("hex"));
  cpSync(join(scratch, "sound"), folder, { recursive: true });
  spoil((relation) => join(folder, "database", files[relation]));
  const damaged = await Store.open({ location: { folder }, clock: systemClock, onError: failTestUnless(/is damaged/) });
  onTestFinished(() => damaged.close());
  const text = await dumpOf(damaged);
  return { damaged, text, found: (await damaged.health.findDamage()).sort(), ...(await load(text)) };
}

async function dumpOf(store) {
  const parts = [];
  await store.dump(async (lines) => void parts.push(lines));
  return parts.join("");
}

async function load(text) {
  const file = join(scratch, "archive.gz");
  writeFileSync(file, gzipSync(text));
  const url = await createDatabase();
  const { lost } = await loadArchive(file, { location: { url }, clock: systemClock, onError: failTest });
  const loaded = await openStore({ url });
  onTestFinished(() => loaded.close());
  const saved = texts((await loaded.readMessages(access, { limit: 200 })).rows);
  return { lost, loaded, saved, url };
}

test("damaged pages are found and named, and a backup saves every row that is on none of them", async () => {
  const { damaged, found, lost, loaded, saved, url } = await salvage((fileOf) => {
    spoilPage(fileOf("messages"), 1);
    spoilPage(fileOf("long texts"), 0);
    // The page that every query on its table reads.
    spoilPage(fileOf("messages_by_seq"), 0);
    for (const relation of ["users", "conversations", "conversations_serial_seq"]) spoilPage(fileOf(relation), 0);
    rmSync(fileOf("stars"));
  });
  expect(found).toEqual(
    expect.arrayContaining(["1 page of an index of the table messages", "1 page of the table users"]),
  );
  expect(lost).toEqual([
    "1 page of the table users",
    "1 page of the table conversations",
    "1 page of the table messages",
    "1 row of the table messages",
    "all of the table stars",
  ]);
  await expect(damaged.getConversation(access)).rejects.toMatchObject({ reason: "damaged", retryable: false });

  expect(ALL).toEqual(expect.arrayContaining(saved));
  expect(saved).toEqual(expect.arrayContaining([ALL[0], ALL.at(-3), ALL.at(-1)]));
  expect(saved.length).toBeGreaterThan(110);
  await loaded.write(access, { ops: [put("new", "And it goes on")] });
  expect(await loaded.getConversation(access)).toMatchObject({ messageCount: saved.length + 1 });
  expect(await loaded.health.findDamage()).toEqual([]);
  expect(await runSql(url, "select from pg_constraint where conname like 'credentials_user%fk'")).toHaveLength(1);
});

test("rows whose conversation or user was on a zeroed page, which no checksum shows, are missed and recovered", async () => {
  const { found, text, ...named } = await salvage((fileOf) => {
    for (const table of ["conversations", "users"]) spoilPage(fileOf(table), 0, 0);
  });
  const vanished = ["1 row of the table users", "the title and settings of 2 conversations"];
  const pages = ["1 page of the table conversations", "1 page of the table users"];
  expect([found, named.lost.toSorted()]).toEqual([
    [...pages, ...vanished],
    [...pages, ...vanished],
  ]);
  expect(text).toContain(JSON.stringify(["lost", vanished[1]]));

  // As written by a release that did not notice.
  const silent = text.replace(/^\["(lost|end)",.*\n/gm, "");
  const unnamed = await load(`${silent}["end","${createHash("sha256").update(silent).digest("hex")}"]\n`);
  expect(unnamed.lost).toEqual(vanished);
  for (const { loaded, saved } of [named, unnamed]) {
    expect([saved, await loaded.health.findDamage()]).toEqual([ALL, []]);
    const { conversations } = await loaded.listConversations("owner", { limit: 9 });
    expect(conversations.map(({ id, title, agent }) => [id, title, agent]).sort()).toEqual([
      ["answered", "Recovered conversation", "model"],
      ["chat", "Recovered conversation", null],
    ]);
    // Its prompt was written for another agent.
    expect(await loaded.turnLists.listReadyToStart()).toEqual([]);
  }
});

test("a zeroed page that no row refers to is named, even once new rows have been put on it", async () => {
  const { damaged, found, lost } = await salvage((fileOf) => {
    for (const table of ["settings", "turns"]) spoilPage(fileOf(table), 0, 0);
  });
  const pages = ["1 page of the table settings", "1 page of the table turns"];
  expect([found, lost.toSorted()]).toEqual([pages, pages]);

  for (const key of ["a", "b", "c"]) await damaged.settings.set(key, "new");
  expect((await damaged.health.findDamage()).sort()).toEqual(pages);
});

test("pages that are unused, vacuumed or not yet written are no damage", async () => {
  const folder = seedEmbeddedDatabase(join(scratch, "busy"));
  const driver = await openDriver({ location: { folder }, clock: systemClock, onError: failTest });
  onTestFinished(() => driver.close());
  const run = (sql) => driver.withConnection((query) => query({ sql }));
  const add = (from) => `insert into notes select n, repeat('x', 100) from generate_series(${from}, ${from + 999}) n`;
  await run("create table notes (id int primary key, text text)");
  const [{ path }] = await run("select pg_relation_filepath('notes') as path");
  for (const sql of [
    add(0),
    "update notes set text = 'y' where id % 3 = 0",
    "update notes set id = -id where id % 5 = 1",
    "delete from notes where id > 500",
    "vacuum notes",
    add(2000),
    "update notes set text = 'y' where id >= 2900",
    "checkpoint",
  ]) {
    await run(sql);
  }
  expect(await driver.checkFiles()).toEqual([]);

  // The engine writes pages in any order, so an index on disk can be ahead of its table.
  const file = join(folder, "database", path);
  await run("update notes set text = 'z'");
  spoilPage(file, 0, 0);
  appendFileSync(file, Buffer.alloc(8192));
  expect(await driver.checkFiles()).toEqual([]);
});

test("a table or a message that has vanished is named, and a backup saves the rest", async () => {
  const url = await createDatabase();
  const store = await openStore({ url }, systemClock, failTestUnless(/is damaged/));
  onTestFinished(() => store.close());
  await store.write(await newConversation(store, { id: "chat" }), { ops: [put("m", "Kept"), put("lost", "Lost")] });
  await runSql(url, "drop table settings; delete from messages where id = 'lost'");
  await expect(store.settings.get("model")).rejects.toMatchObject({ reason: "damaged" });
  const lost = ["all of the table settings", "1 message"];
  expect(await store.health.findDamage()).toEqual(lost);
  expect(await load(await dumpOf(store))).toMatchObject({ lost, saved: ["Kept"] });
  await runSql(url, "delete from drizzle.__drizzle_migrations");
  await expect(dumpOf(store)).rejects.toMatchObject({ reason: "damaged" });
});
