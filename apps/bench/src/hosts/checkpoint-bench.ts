import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Turn } from "@rejoin/protocol";
import { MockAgent, TestServer } from "@rejoin/testing";
import { IDLE_SETTLE_MS, mebibytesOf, median, timed } from "../measure.ts";
import type { Report } from "../report.ts";

const FILES = 20_000;
const FILES_PER_FOLDER = 20;
const EDITS = 5;
const TURNS = 9;

type TimedTurn = () => Promise<number>;

/** The same turns on two servers, one of which has no git and so takes no checkpoints. */
export async function benchCheckpoint(report: Report): Promise<void> {
  const [server, plain, mock] = await Promise.all([
    TestServer.start(),
    TestServer.start((home) => ({ PATH: home })),
    MockAgent.start(),
  ]);
  try {
    const [workspace, other] = [join(server.home, "repository"), join(plain.home, "folder")];
    makeRepository(workspace, server.env);
    makeFiles(other, EDITS * FILES_PER_FOLDER);
    const withCheckpoints = await converse(server, mock, workspace, EDITS);
    const without = await converse(plain, mock, other, undefined);
    report.figure("The first turn: added", (await withCheckpoints()) - (await without()), "ms");
    // Or the later turns would wait behind the writing of all that has just been made.
    execFileSync("sync");
    const added: number[] = [];
    for (let turn = 0; turn < TURNS; turn++) added.push((await withCheckpoints()) - (await without()));
    report.figure("A later turn: added by both checkpoints, median", median(added), "ms", { under: 300 });
    report.figure("A later turn: added by both checkpoints, most", Math.max(...added), "ms");
    await sleep(IDLE_SETTLE_MS);
    assert.ok(server.hostPid, "The host is not running.");
    const mebibytes = await mebibytesOf(server.hostPid);
    report.figure("The host, idle afterwards: resident", mebibytes, "MiB", { under: 80 });
  } finally {
    await Promise.all([server.destroy("SIGTERM"), plain.destroy("SIGTERM")]);
    mock.close();
  }
}

const folderOf = (index: number): string => `package-${index % 25}/module-${index}`;

function makeFiles(root: string, count: number): void {
  for (let index = 0; index < count; index++) {
    const folder = join(root, folderOf(Math.floor(index / FILES_PER_FOLDER)));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index % FILES_PER_FOLDER}.ts`), `export const value = ${index};\n`.repeat(80));
  }
}

function makeRepository(cwd: string, env: NodeJS.ProcessEnv): void {
  makeFiles(cwd, FILES);
  writeFileSync(join(cwd, ".gitignore"), "node_modules/\ndist/\n*.log\n");
  for (const args of ["init -q", "add ."]) execFileSync("git", args.split(" "), { cwd, env });
}

/** A turn is timed from sending its prompt until its ending can be read. */
async function converse(
  server: TestServer,
  mock: MockAgent,
  workspace: string,
  expectedFiles: number | undefined,
): Promise<TimedTurn> {
  await server.api("PUT", "/coding-agents/scripted", { label: "Scripted", command: mock.command });
  const id = await server.create({ agent: "scripted", workspace });
  let prompts = 0;
  return () =>
    timed(async () => {
      await server.api("POST", `/conversations/${id}/prompts`, { id: `p${++prompts}`, text: "Edit." });
      const agent = await mock.prompts.take();
      writeFileSync(join(workspace, `new-${prompts}.ts`), "new\n");
      for (let edit = 1; edit < EDITS; edit++) appendFileSync(join(workspace, folderOf(edit), "file-0.ts"), "edit\n");
      agent.say("Done.").finish();
      let turn: Turn | undefined;
      while (turn?.status !== "completed") {
        await sleep(5);
        turn = (await server.turns(id)).at(-1);
        assert.notEqual(turn?.status, "failed", turn?.error ?? "");
      }
      assert.equal(turn.changes?.totals?.files, expectedFiles, turn.changes?.missing ?? "");
    });
}
