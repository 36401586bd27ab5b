import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { systemClock, TRASH_LIFETIME_MS } from "@rejoin/protocol";
import {
  append,
  begin,
  createBlankDatabase,
  failTest,
  ManualClock,
  makeScratchFolder,
  put,
  removeFolder,
  runSql,
} from "@rejoin/testing";
import fc from "fast-check";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { schemaVersions } from "../src/archive/schema-versions.ts";
import { allTables } from "../src/archive/tables.ts";
import { openDriver } from "../src/database/open-driver.ts";
import { checkArchive, loadArchive } from "../src/index.ts";
import { DATABASES, newConversation, openStore } from "./open-store.ts";

const folder = makeScratchFolder();
afterAll(() => removeFolder(folder));

let files = 0;
function fileOf(bytes) {
  const file = join(folder, `${++files}.gz`);
  writeFileSync(file, bytes);
  return file;
}
const load = (file, location) => loadArchive(file, { location, clock: systemClock, onError: failTest });
const sealed = (text) => `${text}["end","${createHash("sha256").update(text).digest("hex")}"]\n`;

// As the first schema has it. Never bring it up to date: every later release must load it as it is.
const TIME = '"2026-01-02T03:04:05.678+00:00"';
const oldText = (schema = "0000_core") => `\
{"format":"rejoin-backup","version":1,"schema":"${schema}","createdAt":"2026-01-02T03:04:06.000Z"}
["table","users",["id","name","created_at"]]
{"id":"owner","name":"Owner","created_at":${TIME}}
["table","conversations",["id","serial","owner_id","title","head","last_message_ordinal","created_at","updated_at"]]
{"id":"old","serial":7,"owner_id":"owner","title":"Old","head":1,"last_message_ordinal":1,"created_at":${TIME},"updated_at":${TIME}}
["identity","serial","7"]
["table","messages",["conversation_id","id","ordinal","seq","author","deleted","role","kind","status","length","bytes","text","created_at","updated_at"]]
{"conversation_id":"old","id":"m","ordinal":1,"seq":1,"author":"writer","deleted":false,"role":"user","kind":"text","status":"complete","length":7,"bytes":7,"text":"quokka\uFFFF0000","created_at":${TIME},"updated_at":${TIME}}
`;
const archiveOf = (text) => fileOf(gzipSync(sealed(text)));

async function dumpOf(store, duringEachBatch = async () => {}) {
  let text = "";
  await store.dump(async (lines) => {
    text += lines;
    await duringEachBatch(lines);
  });
  return text;
}
const entriesOf = (text) => text.split("\n").slice(1, -2);

async function newDatabase(kind) {
  const { location, cleanUp } = await DATABASES[kind]();
  onTestFinished(cleanUp);
  return location;
}

/** For a test with many steps, each of which would start the embedded database again, and a dump a copy of it too. */
async function keptOpen(kind) {
  const driver = await openDriver({ location: await newDatabase(kind), clock: systemClock, onError: failTest });
  onTestFinished(() => driver.close());
  return { driver: { ...driver, withCopy: undefined, close: async () => {} } };
}

async function withStore(location, work) {
  const store = await openStore(location, systemClock);
  return work(store).finally(() => store.close());
}

test("every table that the migrations make is one that archives know of", async () => {
  const url = await createBlankDatabase();
  await withStore({ url }, async () => {});
  const made = await runSql(url, "select tablename from pg_tables where schemaname = 'public'");
  expect(made.map(({ tablename }) => tablename).sort()).toEqual(allTables().sort());
  // An archive carries only the sequences of identity columns.
  const unowned =
    "select from pg_class s where relkind = 'S' and not exists (select from pg_depend where objid = s.oid and deptype in ('a', 'i'))";
  expect(await runSql(url, unowned)).toEqual([]);
});

test("an archive keeps the trash, whose days do not pass while it is archived", async () => {
  const [access, trashed, text] = await withStore(await newDatabase("PostgreSQL"), async (store) => {
    const access = await newConversation(store);
    await store.write(access, { ops: [put("m", "Kept")] });
    await store.trash.add(access, () => {});
    return [access, await store.getConversation(access), await dumpOf(store)];
  });
  const [location, clock] = [await newDatabase("PostgreSQL"), new ManualClock()];
  const file = fileOf(gzipSync(text));
  clock.jump(Date.parse((await checkArchive(file)).createdAt) + 2 * TRASH_LIFETIME_MS - clock.now());
  await loadArchive(file, { location, clock, onError: failTest });
  await withStore(location, async (store) => {
    const trashedAt = new Date(Date.parse(trashed.trashedAt) + 2 * TRASH_LIFETIME_MS).toISOString();
    expect(await store.getConversation(access)).toEqual({ ...trashed, trashedAt });
    await store.trash.takeOut(access);
    expect((await store.readMessages(access, { limit: 1 })).rows).toMatchObject([{ text: "Kept" }]);
  });
});

describe.for(Object.keys(DATABASES))("on %s", { timeout: 180_000 }, (kind) => {
  test("a dump is of one moment, holds up no write, and comes in bounded batches", async () => {
    await withStore(await newDatabase(kind), async (store) => {
      const access = await newConversation(store);
      for (let n = 0; n < 6; n++) await store.write(access, { ops: [put(`large${n}`, "x".repeat(600_000))] });
      await store.write(access, { ops: [begin("m"), append("m", "before")] });
      const before = await dumpOf(store);

      let n = 0;
      const during = await dumpOf(store, async (lines) => {
        expect(lines.length).toBeLessThan(1_200_000);
        await store.write(access, { ops: [append("m", "after"), put(`n${++n}`, "after")], producer: { id: "p", n } });
      });
      expect(n).toBeGreaterThan(10);
      expect(entriesOf(during).sort()).toEqual(entriesOf(before).sort());
    });
  });

  test("an archive of the first schema loads, can be added to, and is found by search", async () => {
    const location = await keptOpen(kind);
    await withStore(location, async () => {});
    await load(archiveOf(oldText()), location);
    await withStore(location, async (store) => {
      const access = { conversationId: "old", userId: "owner" };
      await store.search.index.start();
      await store.write(access, { ops: [put("n", "new")] });
      expect((await store.readMessages(access, { limit: 5 })).rows).toMatchObject([{ text: "quokka\0" }, { seq: 2 }]);
      await expect.poll(() => store.search.find("owner", { q: "quokka", limit: 5 })).toMatchObject({ hits: [{}] });
      await newConversation(store, { id: "next" });
      expect(await dumpOf(store)).toContain('{"id":"next","serial":8,');
    });
  });

  test("a load that fails late, or finds data, changes nothing", async () => {
    const location = await keptOpen(kind);
    const contents = () => withStore(location, async (store) => entriesOf(await dumpOf(store)).filter(isLasting));
    // Each start of a store moves the epoch on.
    const isLasting = (_, index, lines) => !lines[index - 1]?.startsWith('["table","epoch"');
    const empty = await contents();
    for (const schema of [schemaVersions()[0], schemaVersions().at(-1)]) {
      const twice = `${oldText(schema)}${oldText().split("\n").at(-2)}\n`;
      await expect(load(archiveOf(twice), location)).rejects.toThrow(/did not take it. duplicate key/);
    }
    expect(await contents()).toEqual(empty);

    await withStore(location, (store) => newConversation(store));
    const used = await contents();
    await expect(load(archiveOf(oldText()), location)).rejects.toThrow("not empty: it has conversations.");
    expect(await contents()).toEqual(used);
  });
});

test("no live process is archived", async () => {
  await withStore(await newDatabase("PostgreSQL"), async (store) => {
    await store.roster.join("some-machine");
    expect(await dumpOf(store)).not.toContain("some-machine");
  });
});

test("the embedded database logs all that a copy of it needs", async () => {
  const { driver } = await keptOpen("PGlite");
  const sql = "select current_setting('full_page_writes') as pages, current_setting('wal_level') as level";
  expect(await driver.withConnection((query) => query({ sql }))).toEqual([{ pages: "on", level: "replica" }]);
});

test.for(schemaVersions())("an archive of schema %s loads", async (schema) => {
  const url = await createBlankDatabase();
  await load(archiveOf(oldText(schema)), { url });
  expect(await runSql(url, "select title from conversations")).toEqual([{ title: "Old" }]);
  expect(await runSql(url, "select from drizzle.__drizzle_migrations")).toHaveLength(schemaVersions().length);
});

test.for([
  ["settings", (store) => store.settings.set("model", { key: "secret" })],
  ["users", (store) => store.accounts.ensureUser({ id: "guest", name: "Guest" })],
  ["credentials", (store) => store.accounts.addToken("owner", { hash: "h", label: "CI" })],
])("a database with someone's %s is not empty", async ([table, fill]) => {
  const location = await newDatabase("PostgreSQL");
  await withStore(location, fill);
  await expect(load(archiveOf(oldText()), location)).rejects.toThrow(`not empty: it has ${table}.`);
});

test("a database is still empty once a page has made the server list an endpoint's models", async () => {
  const location = await newDatabase("PostgreSQL");
  await withStore(location, (store) => store.settings.set("models:environment", { models: ["small"] }));
  await load(archiveOf(oldText()), location);
  expect(await runSql(location.url, "select title from conversations")).toEqual([{ title: "Old" }]);
});

test.for([
  ["an empty file", "", /is empty/],
  ["a text file", "hello\n", /not an archive/],
  ["an archive that has been unpacked", sealed(oldText()), /not an archive/],
  ["another program's gzip", gzipSync("-- PostgreSQL database dump\n"), /not an archive/],
  ["a gzip of one endless line", gzipSync(Buffer.alloc(50_000_000)), /not an archive/],
  ["half an archive", gzipSync(sealed(oldText())).subarray(0, 300), /cut short/],
  ["an archive with no last line", gzipSync(oldText()), /cut short/],
  ["an edited archive", gzipSync(sealed(oldText()).replace("Old", "New")), /damaged: its digest/],
  ["two archives joined", gzipSync(sealed(oldText()).repeat(2)), /damaged: something follows/],
  ["a newer schema", gzipSync(sealed(oldText("9999_later"))), /newer Rejoin \(schema 9999_later\)/],
  ["a newer format", gzipSync(oldText().replace('"version":1', '"version":2')), /newer Rejoin \(format 2\)/],
  ["another program's table", gzipSync(sealed(`${oldText()}["table","orders",["id"]]\n`)), /"orders"/],
])("%s is refused before a database is made", async ([, bytes, cause]) => {
  const location = { folder: join(folder, "never") };
  await expect(load(fileOf(bytes), location)).rejects.toThrow(cause);
  expect(existsSync(location.folder)).toBe(false);
});

test("no cut or flipped bit passes for other contents", async () => {
  const members = sealed(oldText()).split(/(?<=\n)/);
  const whole = Buffer.concat(members.map((line) => gzipSync(line)));
  const summary = await checkArchive(fileOf(whole));
  const place = fc.nat(whole.length - 1);
  await fc.assert(
    fc.asyncProperty(place, fc.nat(7), async (at, bit) => {
      await expect(checkArchive(fileOf(whole.subarray(0, at)))).rejects.toThrow(/cut short|is empty/);
      const flipped = Buffer.from(whole);
      flipped[at] ^= 1 << bit;
      // A gzip header has bytes that mean nothing, such as its date.
      await checkArchive(fileOf(flipped)).then(
        (found) => expect(found).toEqual(summary),
        (error) => expect(error.message).toMatch(/damaged|cut short|not an archive/),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a loaded archive's machines are waiting to be paired again", async () => {
  const text = await withStore(await newDatabase("PostgreSQL"), async (store) => {
    const { id } = await store.hosts.add("laptop", "token", 60_000);
    await store.hosts.pair("token", "key");
    await store.hosts.note(id, { heardAt: new Date() });
    return dumpOf(store);
  });
  const location = await newDatabase("PostgreSQL");
  await load(fileOf(gzipSync(text)), location);
  expect(await withStore(location, (store) => store.hosts.list())).toMatchObject([{ keyHash: null, heardAt: null }]);
});
