import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bundleTakeProgram } from "../scripts/bundle-take-program.ts";
import { changesOf, startCheckpoints, treeOf } from "./checkpoint-rig.ts";

const DAY_MS = 86_400_000;
const marksOf = ({ files }) => files.filter(({ byOthers }) => byOthers).map(({ path }) => path);

test("a turn's changes have their kinds, counts and diffs, outside a repository too", async () => {
  const rig = startCheckpoints({ fileBytes: 1000 });
  rig.sh("seq 9 > edited; seq 20 40 > moved; echo x > gone; echo y > grown; touch secret; mkdir node_modules");
  const turn = await rig.turn(() =>
    rig.sh(`seq 2 11 > edited; mv moved there; rm gone; echo né > né; printf '\\0' > binary; seq 999 > grown
      chmod 600 secret; touch node_modules/x`),
  );
  expect(turn.files).toEqual([
    { path: "binary", change: "added", added: 0, removed: 0, opaque: "binary" },
    { path: "edited", change: "modified", added: 2, removed: 1 },
    { path: "gone", change: "deleted", added: 0, removed: 1 },
    { path: "grown", change: "modified", added: 0, removed: 0, opaque: "large" },
    { path: "né", change: "added", added: 1, removed: 0 },
    { path: "secret", change: "modified", added: 0, removed: 0 },
    { path: "there", oldPath: "moved", change: "renamed", added: 0, removed: 0 },
  ]);
  expect(turn.totals).toEqual({ files: 7, added: 3, removed: 2 });
  const patchOf = async (path, oldPath) =>
    (await rig.checkpoints.handlers.readDiff({ firstId: turn.id, lastId: turn.id, path, oldPath })).patch;
  expect(await patchOf("edited")).toMatch(/^@@ .*\n-1\n 2\n[\s\S]* 9\n\+10\n\+11\n$/);
  expect(await patchOf("né")).toBe("@@ -0,0 +1,1 @@\n+né\n");
  expect([await patchOf("there", "moved"), await patchOf("grown"), await patchOf("../data")]).toEqual(["", "", ""]);

  expect(changesOf(await rig.preview(turn))).toMatchObject({ grown: "kept", gone: "added", there: "deleted" });
  expect(await rig.restore(turn)).toMatchObject({ files: 7, kept: 1 });
  expect(rig.read("grown")).toMatch(/999\n$/);
});

test("what either checkpoint ignored is neither shown, deleted nor overwritten", async () => {
  const rig = startCheckpoints();
  rig.write({ ".gitignore": ".env\n*.log\nbuild/\n", "new/.env": "key", "new/x": "", "logs/a.log": "", notes: "1" });
  rig.write({ "build/out": "", "forced.log": "1", spot: "file" });
  rig.sh("git init -q; git add -f forced.log");
  const turn = await rig.turn(() => {
    rig.sh("rm spot");
    rig.write({ ".gitignore": "notes\n*.tmp\n", notes: "2", "logs/new": "", "forced.log": "2", "spot/a.tmp": "" });
  });
  const changes = { ".gitignore": "modified", "forced.log": "modified", "logs/new": "added", spot: "deleted" };
  expect(changesOf(turn)).toEqual(changes);
  expect(await rig.restore(turn)).toMatchObject({ files: 3, kept: 5 });
  const names = [".gitignore", "build/out", "forced.log", "logs/a.log", "new/.env", "new/x", "notes", "spot/a.tmp"];
  expect(Object.keys(treeOf(rig.folder)).sort()).toEqual(names);
  expect([rig.read("notes"), rig.read("forced.log")]).toEqual(["2", "1"]);
});

test("a repository's subfolder follows its ignore rules, and nested repositories and submodules are held", async () => {
  const rig = startCheckpoints({ workspace: "repo/app" });
  rig.write({ "../.gitignore": "*.o\nscratch/\n", "../sibling": "1", "module/m": "1", "clone/c": "1" });
  rig.sh(`git init -q ..; git init -q clone; cd module; git init -q; git add .; git commit -qm m; cd ..; git add module
    mkdir scratch empty; git update-index --add --cacheinfo 160000,$(git -C module rev-parse HEAD),app/empty`);
  const before = treeOf(rig.folder, { skip: [] });
  const turn = await rig.turn(() => rig.write({ "../sibling": "2", "module/m": "2", "clone/c": "2", "a.o": "" }));
  expect(changesOf(turn)).toEqual({ "module/m": "modified", "clone/c": "modified" });
  await rig.restore(turn);
  expect([treeOf(rig.folder, { skip: ["a.o"] }), rig.read("../sibling")]).toEqual([before, "2"]);

  const inIgnored = await rig.turn(() => rig.write({ "scratch/s": "" }), { at: join(rig.folder, "scratch") });
  expect(changesOf(inIgnored)).toEqual({ s: "added" });
});

test.for(["", "git init -q"])("a home's hidden entries and the data folder are left out (%s)", async (setUp) => {
  const rig = startCheckpoints({ workspace: "" });
  rig.sh(setUp);
  const turn = await rig.turn(() => rig.write({ ".claude/x": "", ".profile": "", "data/x": "", "app/.env": "" }));
  expect(changesOf(turn)).toEqual({ "app/.env": "added" });
  expect(await rig.restore(turn)).toMatchObject({ files: 1, kept: 0 });
});

test("nothing is written through a link that stands where a folder was", async () => {
  const rig = startCheckpoints();
  rig.write({ "a/f": "mine", "b/f": "mine", "../outside/f": "theirs" });
  rig.sh("chmod 700 a; git init -q; git add a");
  const turn = await rig.turn(() => rig.sh("rm -r a b; ln -s ../outside a; ln -s ../outside b; echo b > .gitignore"));
  expect(changesOf(await rig.preview(turn))).toMatchObject({ a: "deleted", "a/f": "added", "b/f": "kept" });
  await rig.restore(turn);
  expect([rig.read("a/f"), rig.read("../outside/f")]).toEqual(["mine", "theirs"]);
  expect(statSync(join(rig.folder, "a")).mode & 0o777).toBe(0o700);
});

test("a folder that a turn has deleted is brought back", async () => {
  const rig = startCheckpoints();
  rig.write({ "a/f": "mine" });
  const turn = await rig.turn(() => rig.sh('rm -r "$PWD"'));
  expect(changesOf(turn)).toEqual({ "a/f": "deleted" });
  await rig.restore(turn);
  expect(rig.read("a/f")).toBe("mine");
});

test("a preview marks others' work, and a restore does only what was shown, once", async () => {
  const rig = startCheckpoints();
  const first = await rig.turn(() => rig.write({ own: "1", both: "1" }));
  rig.write({ both: "the person's" });
  await rig.turn(() => rig.write({ other: "1" }), { conversationId: "another" });
  await rig.turn(() => rig.write({ own: "2", both: "2" }));
  const stale = await rig.preview(first);
  rig.write({ late: "1" });
  await expect(rig.restore(first, { fingerprint: stale.fingerprint })).rejects.toMatchObject({ reason: "changed" });
  const { fingerprint, ...preview } = await rig.preview(first);
  expect(marksOf(preview)).toEqual(["both", "late", "other"]);

  const send = () => rig.restore(first, { id: "once", fingerprint, conversationIds: ["chat", "fork"] });
  const [restore, again] = await Promise.all([send(), send()]);
  rig.write({ after: "1", own: "3" });
  expect([again, await send(), readdirSync(rig.folder)]).toEqual([restore, restore, ["after", "own"]]);
  await expect(rig.restore(restore, { id: "once" })).rejects.toThrow("has been used for another restore");
  const latestIn = (conversationId) => rig.checkpoints.handlers.findLatestRestore({ conversationId });
  expect(await latestIn("fork")).toEqual({ restore, isCurrent: true });

  expect(marksOf(await rig.preview(restore))).toEqual(["own"]);
  const undo = await rig.restore(restore);
  expect([readdirSync(rig.folder), rig.read("own")]).toEqual([["after", "both", "late", "other", "own"], "2"]);
  expect((await latestIn("fork")).restore).toMatchObject({ isUndo: true });
  expect(marksOf(await rig.preview(undo))).toEqual(["both", "late", "other", "own"]);
  const redo = await rig.restore(undo);
  expect([rig.read("own"), redo.isUndo, (await rig.restore(redo)).isUndo]).toEqual(["3", false, true]);
});

test("a restore is refused while a turn works in or around its folder, and a new turn waits for it", async () => {
  const rig = startCheckpoints();
  const turn = await rig.turn(() => rig.write({ "inner/a": "1" }));
  const working = await rig.begin({ conversationId: "another", at: join(rig.folder, "inner") });
  await expect(rig.restore(turn)).rejects.toMatchObject({ reason: "working" });
  expect([(await rig.turn()).isMixed, (await working.end()).isMixed, turn.isMixed]).toEqual([true, true, false]);

  const restoring = rig.restore(turn);
  await expect.poll(() => rig.checkpoints.isRestoring, { interval: 1 }).toBe(true);
  const next = await rig.turn(() => expect(readdirSync(rig.folder)).toEqual([]));
  expect([next.files, (await restoring).files]).toEqual([[], 1]);
});

test.for([
  [{ path: "/nowhere" }, "Git is not installed on this machine."],
  [{ files: 1 }, "The folder has more than 1 files."],
  [{ newBytes: 1 }, "The folder has more than 0 MiB of new files."],
  [{ freeBytes: 2 ** 60 }, "The machine's disk is nearly full."],
  [{ patienceMs: 1 }, "Reading the folder took more than 0.001 seconds."],
])("a turn with no checkpoint says why: %o", async ([options, reason]) => {
  const rig = startCheckpoints(options);
  rig.write({ a: "1", b: "2" });
  expect(await rig.turn()).toMatchObject({ checkpointId: null, missing: `This turn has no checkpoint. ${reason}` });
});

test("a large folder is read by another process, which tells why it fails and can be given up on", async () => {
  const takeProgram = bundleTakeProgram();
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`${index}`.padEnd(200, "x"), ""]));
  const rig = startCheckpoints({ takeProgram, files: 401 });
  rig.write(many);
  expect(changesOf(await rig.turn(() => rig.write({ a: "" })))).toEqual({ a: "added" });
  const turn = await rig.turn(() => rig.write({ b: "" }));
  expect(turn.missing).toBe("This turn's changes are not known. The folder has more than 401 files.");

  const stuck = startCheckpoints({ takeProgram: 'process.on("disconnect", () => {});', patienceMs: 1000 });
  stuck.write(many);
  expect((await stuck.turn()).missing).toMatch(/took more than 1 seconds/);
});

test("a damaged checkpoint restores nothing, and a damaged index costs no checkpoint", async () => {
  const rig = startCheckpoints();
  rig.write({ a: "old" });
  const turn = await rig.turn(() => rig.write({ a: "new", b: "new" }));
  rig.sh(`id=$(printf old | git hash-object --stdin); cd ../data/checkpoints/folders/*
    rm -f objects/$(echo $id | cut -c1-2)/$(echo $id | cut -c3-); echo junk > index; touch index.lock`);
  await expect(rig.restore(turn)).rejects.toThrow("The files cannot be restored.");
  expect([rig.read("a"), rig.read("b")]).toEqual(["new", "new"]);
  expect(changesOf(await rig.turn(() => rig.write({ c: "" })))).toEqual({ c: "added" });
});

test("checkpoints go with age, with size and with the last conversation that names them", async () => {
  const rig = startCheckpoints({ keptBytes: 300_000 });
  const holds = (text) =>
    rig.sh(`git --git-dir ../data/checkpoints/folders/* cat-file --batch --batch-all-objects`).includes(text);
  const old = await rig.turn(() => rig.write({ a: "ancient" }));
  rig.clock.advance(20 * DAY_MS);
  rig.write({ a: "plain" });
  const forked = await rig.turn(() => rig.write({ a: "forked" }), { conversationId: "deleted" });
  const orphan = await rig.turn(() => rig.write({ a: "orphaned" }), { conversationId: "deleted" });
  rig.gone.add("deleted").add(orphan.id);
  rig.clock.advance(11 * DAY_MS);
  await rig.checkpoints.prune();
  expect(["ancient", "orphaned", "forked"].map(holds)).toEqual([false, false, true]);
  await expect(rig.restore(old)).rejects.toMatchObject({ reason: "no_checkpoint" });
  await rig.restore(forked);
  expect(rig.read("a")).toBe("plain");

  const noisy = await rig.turn(() => rig.sh("head -c 400000 /dev/urandom > a"));
  rig.write({ a: "small" });
  const small = await rig.turn();
  await rig.checkpoints.prune();
  await expect(rig.preview(noisy)).rejects.toMatchObject({ reason: "no_checkpoint" });
  expect((await rig.preview(small)).files).toEqual([]);
  rig.gone.add("chat").add(small.id);
  await rig.checkpoints.prune();
  expect(readdirSync(join(rig.dataDir, "checkpoints", "folders"))).toEqual([]);
  expect(existsSync(join(rig.folder, "a"))).toBe(true);
});
