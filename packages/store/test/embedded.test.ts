import fs from "node:fs";
import { join } from "node:path";
import { failTest, ManualClock, makeScratchFolder, removeFolder, seedEmbeddedDatabase } from "@rejoin/testing";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { openDurablePglite } from "../src/database/durable-pglite.ts";
import { MAINTENANCE_INTERVAL_MS, openEmbedded } from "../src/database/embedded.ts";

const clock = new ManualClock();
let folder;
beforeEach(() => {
  folder = seedEmbeddedDatabase(makeScratchFolder());
});
afterEach(() => removeFolder(folder));

function open() {
  const driver = openEmbedded(folder, clock, failTest);
  return { close: driver.close, sql: (sql) => driver.withConnection((query) => query({ sql })) };
}

test("a second opener is refused, naming the first, until the first closes", async () => {
  const first = open();
  expect(open).toThrow(`process ${process.pid}`);
  await first.close();
  await open().close();
});

test("every commit is synced to disk", async () => {
  const pglite = await openDurablePglite(join(folder, "database"));
  await pglite.query("create table t (n int)");
  const fsync = vi.spyOn(fs, "fsyncSync");
  for (let n = 1; n <= 20; n++) {
    await pglite.query("insert into t values (1)");
    expect(fsync.mock.calls.length).toBeGreaterThanOrEqual(n);
  }
  await pglite.close();
});

test("dead rows are vacuumed and the log is checkpointed on a schedule", async () => {
  const { sql, close } = open();
  const state = async () =>
    (await sql("select pg_relation_size('t') as size, checkpoint_lsn::text as lsn from pg_control_checkpoint()"))[0];
  await sql("create table t as select generate_series(1, 10000) as n");
  await sql("delete from t");
  const before = await state();
  clock.advance(MAINTENANCE_INTERVAL_MS);
  await expect.poll(async () => (await state()).lsn).not.toBe(before.lsn);
  expect([before.size > 0, (await state()).size]).toEqual([true, 0]);
  await close();
});

test("a long query leaves this thread free", async () => {
  const { sql, close } = open();
  await sql("select 1");
  let turnsOfTheLoop = 0;
  const ticking = setInterval(() => turnsOfTheLoop++, 0);
  await sql("select count(*) from generate_series(1, 2000000)");
  clearInterval(ticking);
  expect(turnsOfTheLoop).toBeGreaterThan(5);
  await close();
});

test("a first start that was cut short does not spoil the next", async () => {
  fs.renameSync(join(folder, "database"), join(folder, "database.new"));
  removeFolder(join(folder, "database.new", "global"));
  const { sql, close } = open();
  expect(await sql("select 1 as one")).toEqual([{ one: 1 }]);
  await close();
});
