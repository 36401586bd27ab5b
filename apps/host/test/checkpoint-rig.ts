import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newId } from "@rejoin/protocol";
import { failTest, ManualClock, makeScratchFolder, removeFolder } from "@rejoin/testing";
import { onTestFinished } from "vitest";
import { Checkpoints } from "../src/checkpoints/checkpoints.ts";

/** A host's checkpoints by themselves, with real git, in a scratch home. */
export function startCheckpoints({
  workspace = "app",
  path = process.env.PATH,
  takeProgram,
  ...checkpointLimits
} = {}) {
  const home = realpathSync(makeScratchFolder());
  const [folder, dataDir] = [join(home, workspace), join(home, "data")];
  for (const one of [folder, dataDir]) mkdirSync(one, { recursive: true });
  const clock = new ManualClock();
  /** What the server would say is gone. */
  const gone = new Set();
  const server = { call: async (_, { ids }) => ({ ids: ids.filter((id) => !gone.has(id)) }) };
  const environment = { home, env: { PATH: path } };
  const checkpoints = new Checkpoints({
    dataDir,
    environment,
    clock,
    server,
    takeProgram,
    checkpointLimits,
    onError: failTest,
  });
  onTestFinished(async () => {
    await checkpoints.close();
    removeFolder(home);
  });
  const ownIds = [];

  async function begin({ conversationId = "chat", at = folder, isUnprompted = false } = {}) {
    const watch = checkpoints.watch({ conversationId, isUnprompted });
    const [first] = await watch.begin(at, new AbortController().signal);
    const id = first.note.changes.checkpointId;
    if (conversationId === "chat") ownIds.push(id);
    async function end() {
      const [last = first] = await watch.end();
      return { id, kind: "turn", ...last.note.changes, ...last.note.changeDetails };
    }
    return { id, kind: "turn", end };
  }

  const targetOf = ({ id, kind = "restore" }) => ({ before: { kind, id }, ownIds });
  return {
    ...{ home, folder, dataDir, clock, gone, checkpoints, begin },
    async turn(work = () => {}, options = {}) {
      const { end } = await begin(options);
      await work();
      return end();
    },
    /** Each takes a turn, or a restore to undo. */
    preview: (span) => checkpoints.handlers.previewRestore(targetOf(span)),
    restore: (span, fields) =>
      checkpoints.handlers.restoreFiles({ ...targetOf(span), id: newId(), conversationIds: ["chat"], ...fields }),
    write(files) {
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        writeFileSync(join(folder, name), content);
      }
    },
    read: (name) => readFileSync(join(folder, name), "utf8"),
    sh: (script) =>
      execFileSync("sh", ["-ec", script], {
        cwd: folder,
        env: { PATH: process.env.PATH, HOME: home, ...AUTHOR },
        encoding: "utf8",
        stdio: "pipe",
      }),
  };
}

const AUTHOR = { GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a", EMAIL: "a@example.com" };

/** Every file's mode and bytes, and every link's target, by its name's bytes. */
export function treeOf(folder, { skip = [".git"] } = {}, prefix = "", tree = {}) {
  const at = (path) => Buffer.from(`${folder}/${path}`, "latin1");
  for (const name of readdirSync(at(prefix), "latin1")) {
    const path = prefix + name;
    if (skip.includes(name)) continue;
    const stats = lstatSync(at(path));
    if (stats.isDirectory()) treeOf(folder, { skip }, `${path}/`, tree);
    else if (stats.isSymbolicLink()) tree[path] = `-> ${readlinkSync(at(path), "latin1")}`;
    else tree[path] = `${(stats.mode & 0o7777).toString(8)} ${readFileSync(at(path), "latin1")}`;
  }
  return tree;
}

export const changesOf = ({ files }) => Object.fromEntries(files.map(({ path, change }) => [path, change]));
