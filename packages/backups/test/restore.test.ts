import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ClaudeLines, codexLines as codex, jsonl, runSql } from "@rejoin/testing";
import { beforeEach, expect, test } from "vitest";
import { startRig } from "./rig.ts";

let rig, lines, id, path, original;
beforeEach(async () => {
  rig = await startRig();
  lines = new ClaudeLines();
  id = lines.id;
  original = Buffer.concat([
    Buffer.from(`\uFEFF${lines.chat("first", "ok")}`),
    Buffer.from([0, 0xff, 0x0d, 0x0a, 0x7b]),
  ]);
  path = rig.claudeFile(`${id}.jsonl`, original);
  utimesSync(path, 1000, 1000);
  await rig.import();
});

test("brings back every byte, with subagents and sidecars, at a current time", async () => {
  const others = {
    "tool-results/a.txt": Buffer.from([1, 2, 0xfe]),
    "tool-results/empty.txt": "",
    "subagents/agent-a.jsonl": new ClaudeLines({ sessionId: id }).chat("task"),
    "subagents/agent-a.meta.json": "{}",
    "subagents/workflows/w/journal.jsonl": jsonl({ type: "started" }),
  };
  for (const [name, content] of Object.entries(others)) rig.claudeFile(`${id}/${name}`, content);
  expect(await rig.import()).toMatchObject({
    imported: 1,
    unchanged: 1,
    skipped: [{ file: expect.stringMatching(/journal/) }],
  });
  rmSync(join(rig.home, ".claude"), { recursive: true });
  await rig.import();

  const startedAt = Date.now();
  expect(await rig.restore(id)).toHaveLength(6);
  expect([readFileSync(path), statSync(path).mtimeMs >= startedAt - 1]).toEqual([original, true]);
  for (const [name, content] of Object.entries(others))
    expect(readFileSync(join(dirname(path), id, name))).toEqual(Buffer.from(content));
  expect(await rig.list({ gone: true })).toEqual([]);
  expect(await rig.import()).toMatchObject({ imported: 0, unchanged: 2 });
});

test("over a stub it takes Replace, which saves that first, and the transcript then goes on", async () => {
  writeFileSync(path, "stub");
  await expect(rig.restore(id)).rejects.toMatchObject({ code: "conflict", reason: "differs" });
  expect(readFileSync(path, "utf8")).toBe("stub");

  expect(await rig.restore(id, { replace: true })).toEqual([{ path, outcome: "replaced" }]);
  expect([readFileSync(path), readdirSync(dirname(path))]).toEqual([original, [`${id}.jsonl`]]);
  const [stub] = await rig.restore(id, { revision: 2, root: join(rig.home, "out") });
  expect(readFileSync(stub.path, "utf8")).toBe("stub");

  appendFileSync(path, `\n${lines.chat("more")}`);
  await rig.import();
  expect([await rig.texts(id), (await rig.transcript(id)).revisions.length]).toEqual([["first", "ok", "more"], 2]);
});

test("an earlier revision that is restored is the one shown", async () => {
  writeFileSync(path, new ClaudeLines().chat("another"));
  await rig.import();
  await rig.restore(id, { revision: 1, replace: true });
  expect([readFileSync(path), await rig.texts(id)]).toEqual([original, ["first", "ok"]]);
  await expect(rig.restore(id, { revision: 3 })).rejects.toThrow("no revision 3");
});

test("the same file is only given a current time, and one that has grown is cut back only to a named revision", async () => {
  expect(await rig.restore(id)).toEqual([{ path, outcome: "unchanged" }]);
  expect(statSync(path).mtimeMs).toBeGreaterThan(2e6);
  appendFileSync(path, "more");
  await expect(rig.restore(id, { revision: 1 })).rejects.toMatchObject({ reason: "differs" });
  expect(await rig.restore(id, { replace: true })).toEqual([{ path, outcome: "unchanged" }]);
});

test("neither a sidecar that Replace set aside nor a restore's own draft is restored afterwards", async () => {
  const sidecar = rig.claudeFile(`${id}/tool-results/a.txt`, "good");
  await rig.import();
  writeFileSync(sidecar, "junk");
  await rig.restore(id, { replace: true });
  rig.claudeFile(`${id}/tool-results/.rejoin-restore-1`, "draft");
  await rig.import();
  rmSync(join(rig.home, ".claude"), { recursive: true });
  expect([(await rig.restore(id)).length, readFileSync(sidecar, "utf8")]).toEqual([2, "good"]);
});

test("a file that changes during a Replace is left alone", async () => {
  writeFileSync(path, "stub");
  rig.intercept = (name) => name === "saveFile" && appendFileSync(path, " and more");
  await expect(rig.restore(id, { revision: 1, replace: true })).rejects.toThrow("changed during the restore");
  expect([readFileSync(path, "utf8"), readdirSync(dirname(path)).length]).toEqual(["stub and more", 1]);
});

test("a copy in a folder that nobody imports from does not count as being on disk", async () => {
  rmSync(path);
  await rig.import();
  await rig.restore(id, { root: join(rig.home, "out") });
  expect((await rig.conversation(id)).disk).toBe("gone");
});

test("nothing is written outside the root, by a link or by a name", async () => {
  const [root, outside] = [join(rig.home, "root"), join(rig.home, "outside")];
  for (const folder of [root, outside]) mkdirSync(folder);
  symlinkSync(outside, join(root, "-app"));
  await expect(rig.restore(id, { root, replace: true })).rejects.toThrow("symbolic link");
  await runSql(rig.url, `update revisions set source = replace(source, '"-app/', '"../outside/')`);
  await expect(rig.restore(id, { root })).rejects.toThrow("outside");
  expect(readdirSync(outside)).toEqual([]);
});

test("a backup that has been damaged is not written", async () => {
  rmSync(path);
  await runSql(rig.url, "update chunks set brotli = set_byte(brotli, 40, get_byte(brotli, 40) # 1)");
  await expect(rig.restore(id)).rejects.toThrow("damaged");
  expect(readdirSync(dirname(path))).toEqual([]);
});

test("an archived rollout goes back where Codex resumes from", async () => {
  const archived = rig.codexFile(`archived_sessions/${codex.nameOf("thread")}`, jsonl(codex.meta("thread")));
  await rig.import();
  rmSync(archived);
  await rig.import();
  await rig.restore("thread");
  expect(await rig.list({ gone: true })).toEqual([]);
  expect(existsSync(join(rig.home, ".codex/sessions/2026/01/02", codex.nameOf("thread")))).toBe(true);
  expect((await rig.transcript("thread")).resumeCommand).toBe("cd /no/such/folder && codex resume thread");
});

test("clears what a killed restore left, and not the draft of one that is at work", async () => {
  const killed = spawnSync("true").pid;
  const [atWork, ...abandoned] = [
    `${process.ppid}.a.b`,
    `${killed}.a.b`,
    `${process.pid}.a.b`,
    crypto.randomUUID(),
  ].map((name) => `.rejoin-restore-${name}`);
  for (const name of [atWork, ...abandoned]) rig.claudeFile(name, "half");
  rmSync(path);
  await rig.restore(id);
  expect(readdirSync(dirname(path)).sort()).toEqual([atWork, `${id}.jsonl`]);
});
