import { appendFileSync, closeSync, openSync, renameSync, rmSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { MAX_CHUNK_BYTES, systemClock } from "@rejoin/protocol";
import { ClaudeLines, jsonl, ManualClock } from "@rejoin/testing";
import { follow, Importer } from "@rejoin/transcripts";
import { expect, onTestFinished, test, vi } from "vitest";
import { SourceFile } from "../../transcripts/src/disk/source-file.ts";
import { RECHECK_MS } from "../../transcripts/src/import/follow.ts";
import { QUIET_MS } from "../../transcripts/src/import/imported-root.ts";
import { SILENT_IMPORTER_MS } from "../src/importers.ts";
import { SILENT_WATCHER_MS } from "../src/watched-folders.ts";
import { startRig } from "./rig.ts";

const textsOf = (rig, id) => expect.poll(() => rig.texts(id).catch(() => null));

test("nothing is read until the owner agrees, and then each change is, across a restart", async () => {
  const rig = await startRig();
  const lines = new ClaudeLines();
  const path = rig.claudeFile(`${lines.id}.jsonl`, lines.chat("one"));
  await rig.restart();
  expect(await rig.status()).toMatchObject({
    asked: false,
    importers: [],
    roots: [{ exists: true, followed: false }, { exists: false }, {}, {}, {}, {}],
  });
  expect(await rig.list()).toEqual([]);

  await rig.follow(rig.roots);
  await textsOf(rig, lines.id).toEqual(["one"]);
  await rig.restart();
  for (const text of ["two", "three"]) appendFileSync(path, lines.chat(text));
  await textsOf(rig, lines.id).toEqual(["one", "two", "three"]);

  const subagent = `${lines.id}/subagents/agent-a`;
  rig.claudeFile(`${subagent}.jsonl`, new ClaudeLines({ sessionId: lines.id }).chat("in a new folder"));
  await textsOf(rig, subagent).toEqual(["in a new folder"]);
  renameSync(rig.claudeFile("draft", new ClaudeLines().chat("swapped in")), path);
  await textsOf(rig, lines.id).toEqual(["one", "two", "three", "swapped in"]);

  expect((await rig.transcript(lines.id)).followed).toBe(true);
  await rig.follow([]);
  expect((await rig.transcript(lines.id)).followed).toBe(false);
});

test("a root is followed when it appears, when it vanishes and when it comes back", async () => {
  const rig = await startRig();
  await rig.follow([{ agent: "claude", dir: "~/.claude/projects" }]);
  await expect.poll(async () => (await rig.status()).importers).toHaveLength(1);
  const lines = new ClaudeLines();
  const start = lines.chat("one");
  const path = rig.claudeFile(`${lines.id}.jsonl`, start);
  await textsOf(rig, lines.id).toEqual(["one"]);

  rmSync(join(rig.home, ".claude"), { recursive: true });
  await expect.poll(() => rig.list({ gone: true })).toHaveLength(1);
  rig.claudeFile(`${lines.id}.jsonl`, start);
  await expect.poll(() => rig.list({ gone: true })).toEqual([]);
  appendFileSync(path, lines.chat("two"));
  await textsOf(rig, lines.id).toEqual(["one", "two"]);
});

test("a root that goes and comes back between two checks is followed again at the next", async () => {
  // Only the checks wait for the test.
  const checks = new ManualClock();
  const clock = { now: Date.now, after: (ms, then) => (ms === RECHECK_MS ? checks : systemClock).after(ms, then) };
  const rig = await startRig();
  const lines = new ClaudeLines();
  const name = `${lines.id}.jsonl`;
  const path = rig.claudeFile(name, lines.chat("one"));
  const [root, aside] = [join(rig.home, ".claude/projects"), join(rig.home, "aside")];
  const check = async () => {
    await expect.poll(() => checks.pending).toEqual([RECHECK_MS]);
    checks.advance(RECHECK_MS);
  };
  const stop = new AbortController();
  const following = follow([{ agent: "claude", dir: root }], { ...rig, clock, signal: stop.signal });
  onTestFinished(() => {
    stop.abort();
    return following;
  });
  await textsOf(rig, lines.id).toEqual(["one"]);
  await check();

  renameSync(root, aside);
  await expect.poll(() => rig.list({ gone: true })).toHaveLength(1);
  renameSync(aside, root);
  await check();
  await expect.poll(() => rig.list({ gone: true })).toEqual([]);
  appendFileSync(path, lines.chat("two"));
  await textsOf(rig, lines.id).toEqual(["one", "two"]);

  // No event tells of this, since the root's parent is not watched.
  renameSync(dirname(root), aside);
  rig.claudeFile(name, new ClaudeLines().chat("in another folder"));
  await check();
  await textsOf(rig, lines.id).toEqual(["one", "two", "in another folder"]);
});

test("a large file that gains a line costs only its ends, and is compared whole once it is quiet", async () => {
  const clock = new ManualClock();
  clock.jump(Date.now() - clock.now());
  const rig = await startRig(clock);
  const lines = new ClaudeLines();
  const path = rig.claudeFile(
    `${lines.id}.jsonl`,
    lines.chat("one") + jsonl({ padding: "x".repeat(1000) }).repeat(12_000),
  );
  await rig.import();
  // As after a restart.
  const importer = new Importer({ ...rig }, { isWatching: true });
  const [root] = await importer.open(rig.roots);
  const importAgain = () => importer.import([{ root, path }]);

  const reads = vi.spyOn(SourceFile.prototype, "read");
  const readsOfBackup = vi.spyOn(rig.store.transcripts, "findChunk");
  const descriptor = openSync(path, "r+");
  writeSync(descriptor, "y", 6 * MAX_CHUNK_BYTES);
  closeSync(descriptor);
  appendFileSync(path, lines.chat("two"));
  await importAgain();
  await importAgain();
  const buffers = await Promise.all(reads.mock.results.map(({ value }) => value));
  reads.mockRestore();
  expect(Buffer.concat(buffers).length).toBeLessThan(2.1 * MAX_CHUNK_BYTES);
  expect([readsOfBackup.mock.calls.length, await rig.texts(lines.id)]).toEqual([1, ["one", "two"]]);

  clock.jump(10 * QUIET_MS);
  await importAgain();
  expect((await rig.transcript(lines.id)).revisions).toHaveLength(2);
});

test("a folder that another machine watches is followed until that falls silent", async () => {
  const clock = new ManualClock();
  const rig = await startRig(clock);
  const lines = new ClaudeLines();
  rig.claudeFile(`${lines.id}.jsonl`, lines.chat("one"));
  const stop = new AbortController();
  const following = follow(rig.roots, { ...rig, host: "laptop", signal: stop.signal });
  await rig.importers.followingChanged.next();
  expect((await rig.transcript(lines.id)).followed).toBe(true);
  stop.abort();
  await following;
  clock.advance(SILENT_WATCHER_MS);
  expect((await rig.transcript(lines.id)).followed).toBe(false);
});

test("a long import reports its progress, and an importer that falls silent is taken to have stopped", async () => {
  const clock = new ManualClock();
  const rig = await startRig(clock);
  const size = 1.5 * MAX_CHUNK_BYTES;
  rig.claudeFile("a.jsonl", new ClaudeLines().chat("one").padEnd(size));
  const progress = () => expect.poll(async () => (await rig.status()).importers[0]?.progress);
  rig.intercept = async (_, { held }) => {
    if (!held) return;
    clock.advance(1000);
    await progress().toEqual({ filesDone: 0, filesTotal: 1, bytesDone: MAX_CHUNK_BYTES, bytesTotal: size });
  };
  expect(await rig.import()).toMatchObject({ imported: 1, failed: [] });
  await progress().toBeNull();

  await rig.backupApi.call(
    "reportImport",
    rig.calls.find((call) => call.progress),
  );
  await progress().not.toBeNull();
  clock.advance(SILENT_IMPORTER_MS);
  await progress().toBeNull();
});
