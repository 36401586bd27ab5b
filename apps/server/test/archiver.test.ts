import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Store } from "@rejoin/store";
import { createDatabase, failTest, ManualClock, makeScratchFolder, removeFolder, writeTo } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { Archiver, DAY_MS, LOOK_EVERY_MS } from "../src/backup/archiver.ts";
import { surplusOf } from "../src/backup/kept-archives.ts";
import { makeArchive } from "../src/backup/make-archive.ts";

test("one archive is made a day, the last three are kept, and a failure is shown until it has passed", async () => {
  const [dataDir, clock, errors] = [makeScratchFolder(), new ManualClock(), []];
  const store = await Store.open({ location: { url: await createDatabase() }, clock, onError: failTest });
  const archiver = new Archiver({ dataDir, clock, onError: (error) => errors.push(error.message) });
  onTestFinished(async () => {
    await Promise.all([archiver.close(), store.close()]);
    removeFolder(dataDir);
  });
  let isBroken = false;
  archiver.startDaily((sink) => (isBroken ? Promise.reject(new Error("No luck.")) : store.dump(sink)));
  const daysAfter = async (ms) => {
    clock.advance(ms);
    await expect.poll(() => clock.pending).toHaveLength(1);
    return archiver.status.archives.map(({ createdAt }) => new Date(createdAt).getUTCDate());
  };
  writeTo(join(dataDir, "archives/killed.partial"), "half");
  writeTo(join(dataDir, "archives/my-own.jsonl.gz"), "precious");

  expect(await daysAfter(LOOK_EVERY_MS - 1)).toEqual([]);
  expect(await daysAfter(1)).toEqual([1]);
  expect(await daysAfter(DAY_MS / 2)).toEqual([1]);
  expect(await daysAfter(DAY_MS / 2)).toEqual([2, 1]);
  expect(await daysAfter(DAY_MS)).toEqual([3, 2, 1]);
  isBroken = true;
  expect(await daysAfter(DAY_MS)).toEqual([3, 2, 1]);
  expect([archiver.status.failure]).toEqual(errors);
  expect(errors).toEqual(["The database could not be archived. No luck."]);
  isBroken = false;
  expect(await daysAfter(DAY_MS / 2)).toEqual([4, 3, 2]);
  expect(archiver.status.failure).toBeNull();

  expect(readdirSync(archiver.status.folder).filter((name) => !name.includes("daily"))).toEqual(["my-own.jsonl.gz"]);
  expect(statSync(archiver.status.archives[0].file).mode & 0o777).toBe(0o600);
});

// Newest first, and of one byte each: daily, before an upgrade, or daily and incomplete.
test.for([
  ["uuudddd", 9, "uu-ddd-"],
  ["dudd", 2, "du--"],
  ["dd", 0, "d-"],
  ["iiiidd", 9, "ii--d-"],
  ["id", 0, "id"],
])("of the archives %s, with room for %i, those kept are %s", ([letters, maxBytes, expected]) => {
  const archives = [...letters].map((letter) => ({
    letter,
    bytes: 1,
    kind: letter === "u" ? "before-upgrade" : "daily",
    isWhole: letter !== "i",
  }));
  const surplus = surplusOf(archives, maxBytes);
  expect(archives.map((one) => (surplus.includes(one) ? "-" : one.letter)).join("")).toBe(expected);
});

test("a failure to write an archive is not blamed on the database", async () => {
  const store = await Store.open({
    location: { url: await createDatabase() },
    clock: new ManualClock(),
    onError: failTest,
  });
  onTestFinished(() => store.close());
  const made = makeArchive(
    (sink) => store.dump(sink),
    () => Promise.reject(new Error("No space left")),
  );
  await expect(made).rejects.toThrow("No space left");
});
