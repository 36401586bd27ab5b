// These tests follow one data folder, in order.
import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "@rejoin/protocol";
import { digestOfFolder, failTest, put, seedEmbeddedDatabase, spoilPage, TestServer, texts } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createSchemaAt, schemaVersions } from "../../../packages/store/src/archive/schema-versions.ts";
import { allTables } from "../../../packages/store/src/archive/tables.ts";
import { Database } from "../../../packages/store/src/database/database.ts";
import { openDriver } from "../../../packages/store/src/database/open-driver.ts";

const server = new TestServer();
const cluster = join(server.dataDir, "database");
const serve = () => server.command(["serve", "--no-open", "--port", "0"]);
const rollback = `rejoin rollback --data-dir ${server.dataDir}`;

beforeAll(async () => {
  const location = { folder: seedEmbeddedDatabase(server.dataDir) };
  const database = new Database(await openDriver({ location, clock: systemClock, onError: failTest }));
  await database.transaction(async (db) => {
    await db.execute(`drop table ${allTables()}`);
    await createSchemaAt(db, schemaVersions().at(-2));
    await db.execute("insert into users (id, name, created_at) values ('owner', 'Owner', now())");
    await db.execute(
      "insert into conversations (id, owner_id, title, created_at, updated_at) values ('old', 'owner', '', now(), now())",
    );
  });
  await database.close();
});
afterAll(() => server.destroy());

test("an upgrade is preceded by an archive", async () => {
  await server.start();
  await server.write(await server.create({ id: "new" }), put("m", "Newer than the archive"));
  const { automatic } = await server.api("GET", "/archives");
  expect(await server.command(["rollback"])).toMatchObject({ code: 1, stderr: expect.stringContaining("Stop it") });
  expect(automatic).toMatchObject({ archives: [{ kind: "before-upgrade", isWhole: true }], failure: null });
});

test("a lost record of commits fails the doctor and a backup, which name it and the way back", async () => {
  await server.stop("SIGTERM");
  spoilPage(join(cluster, "pg_xact/0000"), 0, 0);
  const before = digestOfFolder(cluster);
  const named = expect.stringMatching(`pg_xact/0000.*\n.*\n  ${rollback}`);
  expect(await server.command(["doctor"])).toMatchObject({ code: 1, stdout: named });
  expect(await server.command(["backup", join(server.home, "none.gz")])).toMatchObject({ code: 1, stderr: named });
  expect(digestOfFolder(cluster)).toBe(before);
});

test("a database that is gone is not made afresh while there are archives", async () => {
  renameSync(cluster, `${cluster}-elsewhere`);
  const { stderr } = await server.command(["tree"]);
  const wasMade = existsSync(cluster);
  renameSync(`${cluster}-elsewhere`, cluster);
  expect([wasMade, stderr]).toEqual([false, expect.stringMatching(`is gone.*\n.*\n  ${rollback}`)]);
});

test("one that will not open gives the command that returns to the latest archive, and keeps its folder", async () => {
  rmSync(join(cluster, "global/pg_control"));
  const before = digestOfFolder(cluster);
  expect(await serve()).toMatchObject({ code: 1, stderr: expect.stringMatching(`control file.*\n.*\n  ${rollback}`) });

  writeFileSync(join(server.dataDir, "archives/2999-01-01T00-00-00.000Z-daily.jsonl.gz"), "spoiled");
  expect(await server.command(["rollback"])).toMatchObject({ code: 0, stderr: expect.stringContaining("Passed over") });
  const setAside = readdirSync(server.dataDir).filter((name) => name.startsWith("database-"));
  expect(setAside.map((name) => digestOfFolder(join(server.dataDir, name)))).toEqual([before]);
  await server.start();
  expect((await server.api("GET", "/conversations")).conversations).toMatchObject([{ id: "old" }]);
  await server.write("old", put("m", "It goes on"));
  expect(texts(await server.messages("old"))).toEqual(["It goes on"]);
});
