import { spawnSync } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { systemClock } from "@rejoin/protocol";
import { failTest } from "@rejoin/testing";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Checkpoints } from "../src/checkpoints/checkpoints.ts";
import { startCheckpoints, treeOf } from "./checkpoint-rig.ts";

const seed = Number(process.env.CHECKPOINT_SEED ?? 1);
const numRuns = Number(process.env.CHECKPOINT_RUNS ?? 6);

/** As bytes. Few, so that files, folders and links take each other's places. Only Linux takes one that is not UTF-8. */
const NAMES = ["a", "b", "-rf", "new\nline\t", ' "*[x]" ', ":(top)\\", "caf\xc3\xa9", "git~1"];
const name = fc.constantFrom(...NAMES, ...(process.platform === "linux" ? ["\xff\xfe"] : []));
const path = fc.array(fc.oneof(fc.constantFrom("a", "b"), name), { minLength: 1, maxLength: 3 });
const content = fc.oneof(fc.constantFrom("", "one\r\ntwo\n", "$Id$\n", "same", "size"), fc.uint8Array());
const mode = fc.constantFrom(0o644, 0o755, 0o600, 0o664, 0o444, 0o700);
const edit = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant("write"), path, content, mode }) },
  fc.record({ kind: fc.constant("link"), path, to: fc.constantFrom("a", "..", "../outside", "nowhere\xe9") }),
  fc.record({ kind: fc.constantFrom("remove", "move", "chmod"), path, index: fc.nat(), mode }),
);
const edits = fc.array(edit, { minLength: 3, maxLength: 10 });

function apply(folder, { kind, path: parts, content, mode, to, index }) {
  const at = (path) => Buffer.from(`${folder}/${path}`, "latin1");
  const isFolder = (path) => lstatSync(at(path), { throwIfNoEntry: false })?.isDirectory();
  const clear = () => {
    for (const parent of parts.slice(0, -1).map((_, depth) => parts.slice(0, depth + 1).join("/"))) {
      if (!isFolder(parent)) rmSync(at(parent), { force: true });
      mkdirSync(at(parent), { recursive: true });
    }
    rmSync(at(parts.join("/")), { recursive: true, force: true });
    return at(parts.join("/"));
  };
  if (kind === "link") return symlinkSync(Buffer.from(to, "latin1"), clear());
  if (kind === "write") {
    writeFileSync(clear(), content);
    return chmodSync(at(parts.join("/")), mode);
  }
  const existing = Object.keys(treeOf(folder));
  const chosen = existing[index % existing.length];
  if (!chosen) return;
  if (kind === "remove") rmSync(at(chosen));
  else if (kind === "chmod") lstatSync(at(chosen)).isFile() && chmodSync(at(chosen), mode);
  else {
    renameSync(at(chosen), at("../moving"));
    renameSync(at("../moving"), clear());
  }
}

/** All of these would change bytes or leave a mark, if git heeded them. */
const MEDDLING_REPOSITORY = `
  git init -q; git config core.protectNTFS false; git add .; git commit -qm first --allow-empty
  echo staged > staged; git add staged; git stash -q; echo staged > staged; git add staged
  printf '#!/bin/sh\\ntouch "$HOME/outside/ran"; cat' > ../mark; chmod +x ../mark
  for hook in post-index-change post-checkout reference-transaction; do cp ../mark .git/hooks/$hook; done
  for scope in --local --global; do
    git config $scope core.autocrlf true
    for key in core.fsmonitor filter.mark.clean filter.mark.smudge; do git config $scope $key "$HOME/mark"; done
  done
  echo '* text eol=crlf ident filter=mark' > .gitattributes`;

test("restoring any checkpoint gives that tree exactly, can be undone, and leaves the repository alone", async () => {
  const history = fc.record({
    isRepository: fc.boolean(),
    first: edits,
    turns: fc.array(edits, { minLength: 2, maxLength: 3 }),
    order: fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
  });
  const property = fc.asyncProperty(history, async ({ isRepository, first, turns, order }) => {
    const rig = startCheckpoints();
    const { folder, home } = rig;
    mkdirSync(join(home, "outside"));
    for (const one of first) apply(folder, one);
    if (isRepository) rig.sh(MEDDLING_REPOSITORY);
    const repository = () => isRepository && treeOf(join(folder, ".git"));
    const untouched = repository();

    const taken = [];
    for (const some of turns) {
      const tree = treeOf(folder);
      const turn = await rig.turn(() => some.map((one) => apply(folder, one)));
      expect(turn.missing).toBeNull();
      taken.push({ tree, turn });
    }
    let undo;
    for (const { tree, turn } of order.flatMap((index) => taken[index] ?? [])) {
      undo = { tree: treeOf(folder), restore: await rig.restore(turn) };
      expect(treeOf(folder)).toEqual(tree);
    }
    await rig.restore(undo.restore);
    expect(treeOf(folder)).toEqual(undo.tree);
    expect(repository()).toEqual(untouched);
    expect(treeOf(join(home, "outside"))).toEqual({});
  });
  await fc.assert(property, { seed, numRuns, endOnFailure: true });
}, 600_000);

test("a restore that is killed leaves each file whole, and can be finished or undone", async () => {
  const rig = startCheckpoints();
  const { folder, home, dataDir } = rig;
  const program = join(home, "restore.mjs");
  const entryPoints = [fileURLToPath(new URL("restore-process.ts", import.meta.url))];
  const banner = {
    js: 'import { createRequire as __make } from "node:module"; const require = __make(import.meta.url);',
  };
  buildSync({ entryPoints, outfile: program, bundle: true, platform: "node", format: "esm", banner });
  const files = (from, text) =>
    Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`f${from + index}`, `${text} ${index}`.repeat(99)]));
  rig.write(files(0, "old"));
  const old = treeOf(folder);
  const turn = await rig.turn(() => {
    rig.sh("rm f?");
    rig.write(files(15, "new"));
  });
  const latest = treeOf(folder);
  const options = { dataDir, environment: { home, env: { PATH: process.env.PATH } } };

  const requestOf = (id) => ({ id, before: turn, ownIds: [], conversationIds: ["chat"] });
  const run = (id, killAt) =>
    spawnSync(process.execPath, [program, JSON.stringify({ ...options, request: requestOf(id), killAt })], { env: {} });
  async function carryOn(id, isFinishing) {
    const next = new Checkpoints({ ...options, clock: systemClock, onError: failTest });
    const { restoreFiles, findLatestRestore } = next.handlers;
    if (isFinishing) {
      await restoreFiles(requestOf(id));
      expect(treeOf(folder)).toEqual(old);
    }
    // One that is not known of had changed nothing.
    const { restore } = await findLatestRestore({ conversationId: "chat" });
    if (restore.id === id) await restoreFiles({ ...requestOf(`undo-${id}`), before: { kind: "restore", id } });
    expect(treeOf(folder)).toEqual(latest);
    await next.close();
  }

  const whole = run("whole");
  expect(String(whole.stderr)).toBe("");
  const operations = Number(whole.stdout);
  await carryOn("whole", true);
  // One kill in each stretch of the work. The last stretch varies in length, with how recent the files are.
  const offsets = fc.sample(fc.nat(99), { seed, numRuns });
  let halfDone = 0;
  for (const [index, offset] of offsets.entries()) {
    const killAt = 1 + Math.floor((0.75 * operations * (index + offset / 100)) / numRuns);
    expect(run(`r${index}`, killAt).signal).toBe("SIGKILL");
    const left = treeOf(folder, { skip: [".rejoin-restoring"] });
    for (const [path, file] of Object.entries(left)) expect([old[path], latest[path]]).toContain(file);
    if (![old, latest].some((tree) => isDeepStrictEqual(tree, left))) halfDone++;
    await carryOn(`r${index}`, index % 2 === 0);
  }
  expect(halfDone).toBeGreaterThan(1);
}, 600_000);
