import fs from "node:fs";
import { join } from "node:path";
import { digestOfFolder, makeScratchFolder, put, removeFolder, seedEmbeddedDatabase, texts } from "@rejoin/testing";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { newConversation, openStore } from "./open-store.ts";

let folder;
const inCluster = (name = "") => join(folder, "database", name);
beforeAll(() => {
  folder = seedEmbeddedDatabase(makeScratchFolder());
});
afterAll(() => removeFolder(folder));

test.for([
  ["PG_VERSION", null, /has lost its file PG_VERSION/],
  ["PG_VERSION", "18\n", /made by PostgreSQL 18, and this Rejoin has PostgreSQL 19/],
  ["global/pg_control", null, /has lost its control file/],
  ["global/pg_control", "x".repeat(8192), /PostgreSQL did not start.*(incompatible|checksum)/],
  ["pg_wal", null, /has lost its log/],
  ["pg_xact/0000", null, /has lost its record of which writes were committed, in pg_xact\/0000/],
  ["pg_xact/0000", Buffer.alloc(8192), /has lost its record of which writes were committed/],
])(
  "a database whose %s is lost or wrong is refused with the cause, and left as it is",
  async ([name, bytes, cause]) => {
    const kept = join(folder, "kept");
    fs.renameSync(inCluster(name), kept);
    onTestFinished(() => fs.renameSync(kept, inCluster(name)));
    if (bytes) fs.writeFileSync(inCluster(name), bytes);
    const before = digestOfFolder(inCluster());
    await expect(openStore({ folder }).then((store) => store.close())).rejects.toThrow(cause);
    expect(digestOfFolder(inCluster())).toBe(before);
  },
);

test("a database whose empty folders and settings files were dropped opens, and is of the major that released data has", async () => {
  for (const name of fs.readdirSync(inCluster(), { recursive: true }).sort().reverse()) {
    const path = inCluster(name);
    if (fs.statSync(path).isDirectory() && fs.readdirSync(path).length === 0) fs.rmdirSync(path);
  }
  for (const name of ["postgresql.conf", "pg_hba.conf", "pg_ident.conf", "pg_hosts.conf", "base/5/PG_VERSION"]) {
    fs.rmSync(inCluster(name));
  }
  fs.writeFileSync(inCluster("postgresql.auto.conf"), Buffer.alloc(88));
  for (const name of ["pg_subtrans", "pg_multixact/members"]) fs.rmSync(inCluster(name), { recursive: true });
  const store = await openStore({ folder });
  onTestFinished(() => store.close());
  expect((await store.health.readVitals()).version).toMatch(/^19\./);
});

test("on a disk that is nearly full, writes and backups are refused with the cause, and the rest goes on", async () => {
  const store = await openStore({ folder: seedEmbeddedDatabase(join(folder, "other")) });
  onTestFinished(() => store.close());
  store.guardDisk();
  const access = await newConversation(store);
  await store.write(access, { ops: [put("a", "before")] });

  const statfs = vi.spyOn(fs, "statfsSync").mockReturnValue({ bsize: 1e6, blocks: 1000, bavail: 40 });
  const full = { message: "The server's disk is full.", retryable: true };
  await expect(store.write(access, { ops: [put("b", "refused")] })).rejects.toMatchObject(full);
  await expect(store.settings.set("some", "thing")).rejects.toMatchObject(full);
  await expect(store.health.assertWritable()).rejects.toMatchObject(full);
  await expect(store.dump(async () => {})).rejects.toThrow(/needs \d+ MB more room/);
  await store.accounts.addSignInLink("owner", "link", 1000);
  expect(await store.accounts.redeemSignInLink("link", { hash: "session", label: "" })).toBe(true);
  const read = async () => texts((await store.readMessages(access, { limit: 9 })).rows);
  expect(await read()).toEqual(["before"]);

  statfs.mockRestore();
  await store.write(access, { ops: [put("c", "after")] });
  expect(await read()).toEqual(["before", "after"]);
});
