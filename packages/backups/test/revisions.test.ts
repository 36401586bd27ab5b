import { appendFileSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_CHUNK_BYTES } from "@rejoin/protocol";
import { ClaudeLines, jsonl, runSql, writeTo } from "@rejoin/testing";
import { beforeEach, describe, expect, test } from "vitest";
import { startRig } from "./rig.ts";

let rig, lines, id, path;
beforeEach(async () => {
  rig = await startRig();
  lines = new ClaudeLines();
  id = lines.id;
  path = rig.claudeFile(`${id}.jsonl`, lines.chat("first", "ok"));
});
const revisions = async () => (await rig.transcript(id)).revisions.map(({ shown }) => shown);
const padding = (bytes) => jsonl({ type: "padding", text: "x".repeat(bytes) });

describe("rewrites", () => {
  test.each([
    ["nothing", () => ""],
    ["bookkeeping", () => jsonl({ type: "last-prompt" })],
    ["a command", () => jsonl(lines.user("<command-name>/exit</command-name>"))],
    ["filler", () => jsonl(lines.assistant("No response requested.", { model: "<synthetic>" }))],
    ["its first line", () => `${readFileSync(path, "utf8").split("\n")[0]}\n`],
  ])("a stub of %s is kept, and displaces nothing", async (_, stub) => {
    await rig.import();
    writeFileSync(path, stub());
    await rig.import();
    expect([await revisions(), await rig.texts(id)]).toEqual([
      [true, false],
      ["first", "ok"],
    ]);
    expect(await rig.list({ gone: true })).toMatchObject([{ disk: "replaced", title: "first" }]);
  });

  test("a revision can be read by itself", async () => {
    appendFileSync(path, lines.chat("second", "fine"));
    await rig.import();
    writeFileSync(path, new ClaudeLines().chat("new"));
    await rig.import();
    expect(await revisions()).toEqual([true, true]);

    const copyId = await rig.backups.copyRevision({ id, revision: 1 });
    expect(await rig.backups.copyRevision({ id, revision: 1 })).toBe(copyId);
    expect(await rig.list({ archived: true })).toMatchObject([
      { id: copyId, title: "first (copy 1)", messageCount: 4 },
    ]);
  });

  test("one byte changed in the middle is a rewrite", async () => {
    appendFileSync(path, padding(3 * MAX_CHUNK_BYTES));
    await rig.import();
    writeFileSync(path, readFileSync(path).fill("y", 1.5 * MAX_CHUNK_BYTES, 1.5 * MAX_CHUNK_BYTES + 1));
    await rig.import();
    expect(await revisions()).toEqual([false, true]);
  });

  test("a stale copy in another folder neither displaces the transcript nor counts as it", async () => {
    const stale = readFileSync(path);
    appendFileSync(path, lines.chat("newer"));
    await rig.import();
    writeTo(join(path, "../../-copy", `${id}.jsonl`), stale);
    rmSync(path);
    await rig.import();
    expect([await rig.texts(id), (await rig.conversation(id)).disk]).toEqual([["first", "ok", "newer"], "gone"]);
  });
});

describe("copies", () => {
  const older = (file) => utimesSync(file, 1000, 1000);

  test("the real file, found later in an old backup, displaces a stub that came first", async () => {
    const real = writeTo(join(rig.home, "old/Downloads", `${id}.jsonl`), readFileSync(path));
    older(real);
    writeFileSync(path, jsonl(lines.user("<command-name>/exit</command-name>")));
    await rig.import();
    await rig.import([{ agent: "claude", dir: join(rig.home, "old") }]);
    expect(await rig.texts(id)).toEqual(["first", "ok"]);
    // By the folder that its lines name, since the one that it was found in is no project's.
    expect((await rig.restore(id))[0].path).toBe(join(rig.home, ".claude/projects/-no-such-folder", `${id}.jsonl`));
  });

  describe("when the longer and newer of two different files with one id is deleted", () => {
    let other, otherLines, original;
    const shown = async () => [await rig.texts(id), (await rig.conversation(id)).disk];
    beforeEach(async () => {
      original = readFileSync(path);
      otherLines = new ClaudeLines();
      other = writeTo(join(path, "../../-worktree", `${id}.jsonl`), otherLines.chat("fragment"));
      older(other);
      await rig.import();
      rmSync(path);
      await rig.import();
    });

    test("it is gone, and a restore gives it back as it was", async () => {
      expect(await shown()).toEqual([["first", "ok"], "gone"]);
      const [restored] = await rig.restore(id);
      expect([restored.path, readFileSync(restored.path)]).toEqual([path, original]);
      await rig.import();
      expect(await shown()).toEqual([["first", "ok"], "present"]);
    });

    test("a session that goes on in the other file is shown after it", async () => {
      appendFileSync(other, otherLines.chat("more"));
      await rig.import();
      expect(await shown()).toEqual([["first", "ok", "fragment", "more"], "replaced"]);
    });
  });
});

describe("vanishing", () => {
  test.each([
    ["file", () => path],
    ["whole root", () => join(rig.home, ".claude")],
  ])("when the %s is deleted, the conversation stays and is marked", async (_, doomed) => {
    await rig.import();
    rmSync(doomed(), { recursive: true });
    expect((await rig.import()).failed).toEqual([]);
    expect([await rig.list({ gone: true }), await rig.texts(id)]).toMatchObject([[{ disk: "gone" }], ["first", "ok"]]);
  });

  test("its subagents go with a deleted conversation, and so does one that it starts later", async () => {
    const start = (name) =>
      rig.claudeFile(`${id}/subagents/agent-${name}.jsonl`, new ClaudeLines({ sessionId: id }).chat(name));
    start("early");
    await rig.import();
    await rig.store.deleteConversation(await rig.access(id));
    start("late");
    expect((await rig.import()).failed).toEqual([]);
    expect([await rig.list(), await rig.import()]).toMatchObject([[], { imported: 0, deleted: 3 }]);
    await expect.poll(() => runSql(rig.url, "select from chunks")).toEqual([]);
  });

  test("a deleted conversation's bytes are removed, and it is not imported again", async () => {
    await rig.import();
    await rig.store.deleteConversation(await rig.access(id));
    appendFileSync(path, lines.chat("more"));
    expect(await rig.import()).toMatchObject({ imported: 0, deleted: 1, failed: [] });
    expect(await rig.list()).toEqual([]);
    await expect.poll(() => runSql(rig.url, "select from chunks")).toEqual([]);
  });
});

test("a root that is a link still finds its files gone when its target vanishes", async () => {
  const dir = join(rig.home, "link");
  symlinkSync(join(rig.home, ".claude/projects"), dir);
  await rig.import([{ agent: "claude", dir }]);
  rmSync(join(rig.home, ".claude"), { recursive: true });
  await rig.import([{ agent: "claude", dir }]);
  expect(await rig.list({ gone: true })).toHaveLength(1);
});
