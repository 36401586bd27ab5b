import { randomBytes } from "node:crypto";
import { cpSync, rmSync, writeFileSync } from "node:fs";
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
import { loadArchive, Store } from "../src/index.ts";
import { openDriver } from "../src/store.ts";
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
  let text = "";
  await damaged.dump(async (lines) => {
    text += lines;
  });
  const file = join(folder, "archive.gz");
  writeFileSync(file, gzipSync(text));
  const url = await createDatabase();
  const { lost } = await loadArchive(file, { location: { url }, clock: systemClock, onError: failTest });
  const loaded = await openStore({ url });
  onTestFinished(() => loaded.close());
  const saved = texts((await loaded.readMessages(access, { limit: 200 })).rows);
  return { damaged, found: (await damaged.findDamage()).sort(), lost, loaded, saved, url };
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
  expect(await loaded.findDamage()).toEqual([]);
  expect(await runSql(url, "select from pg_constraint where conname like 'credentials_user%fk'")).toHaveLength(1);
});

test("a page that has been zeroed, which no checksum shows, is missed too", async () => {
  const { found, lost, saved } = await salvage((fileOf) => spoilPage(fileOf("messages"), 1, 0));
  const vanished = [`${ALL.length - saved.length} messages`];
  expect([found, lost]).toEqual([vanished, vanished]);
});
