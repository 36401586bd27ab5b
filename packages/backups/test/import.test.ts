import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { MAX_CHUNK_BYTES } from "@rejoin/protocol";
import { asZstandard, ClaudeLines, codexLines as codex, jsonl, put, runSql, writeTo } from "@rejoin/testing";
import { pack } from "@rejoin/transcripts";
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

describe("backing up", () => {
  test("sends only new bytes, changes no file, and dates the conversation by its transcript", async () => {
    const before = statSync(path);
    expect(await rig.import()).toEqual({ imported: 1, unchanged: 0, deleted: 0, skipped: [], failed: [] });
    expect(await rig.import()).toMatchObject({ imported: 0, unchanged: 1 });
    expect([rig.sentBytes(), statSync(path).ctimeMs]).toEqual([before.size, before.ctimeMs]);

    const more = lines.chat("second");
    appendFileSync(path, more);
    await rig.import();
    expect([rig.sentBytes(), await rig.texts(id)]).toEqual([more.length, ["first", "ok", "second"]]);
    expect(await rig.list()).toMatchObject([
      {
        title: "first",
        branch: "main",
        disk: "present",
        source: { agent: "claude", sourceId: id },
        project: { kind: "orphaned" },
        updatedAt: "2026-01-01T00:00:03.000Z",
      },
    ]);
  });

  test("a file that arrives in any pieces, across restarts, is stored as if it had come whole", async () => {
    const edit = { file_path: "a", old_string: "b", new_string: "c" };
    const bytes = Buffer.from(
      jsonl(
        lines.user("東京\0"),
        lines.call("c", "Edit", edit),
        lines.assistant("x", { usage: { output_tokens: 3 } }),
        lines.result("c", "no", { is_error: true }),
        lines.user("😀"),
      ),
    );
    const whole = randomUUID();
    rig.claudeFile(`${whole}.jsonl`, bytes);
    writeFileSync(path, "");
    for (let at = 0; at < bytes.length; at += 131) {
      appendFileSync(path, bytes.subarray(at, at + 131));
      expect((await rig.import()).failed).toEqual([]);
      if (at % 3 === 0) await rig.restart();
    }
    const shown = async (one) => (await rig.messages(one)).map(({ seq, ...message }) => message);
    expect(await shown(id)).toEqual(await shown(whole));
    expect([await rig.texts(id), (await rig.transcript(id)).usage.outputTokens]).toEqual([
      ["東京\0", "", "x", "😀"],
      3,
    ]);
    expect(await runSql(rig.url, "select from chunks")).toHaveLength(2);
  });

  test("resumes after an interruption", async () => {
    appendFileSync(path, padding(2.5 * MAX_CHUNK_BYTES) + lines.chat("last"));
    rig.intercept = () => {
      if (rig.calls.some(({ chunk }) => chunk?.offset > 0)) throw new Error("The link is down.");
    };
    await expect(rig.import()).rejects.toThrow("The link is down.");
    rig.intercept = () => {};
    await rig.import();
    expect([rig.sentBytes(), await rig.texts(id)]).toEqual([statSync(path).size, ["first", "ok", "last"]]);
  });

  test("a file that is rewritten while it is sent does not spoil its revision", async () => {
    appendFileSync(path, padding(1.5 * MAX_CHUNK_BYTES));
    const original = readFileSync(path);
    rig.intercept = (name) =>
      name === "saveFile" && writeFileSync(path, lines.chat("other") + "y".repeat(original.length));
    expect((await rig.import()).failed).toMatchObject([{ error: expect.stringMatching(/rewritten/) }]);
    const [restored] = await rig.restore(id, { root: join(rig.home, "out") });
    expect(readFileSync(restored.path).equals(original.subarray(0, MAX_CHUNK_BYTES))).toBe(true);
  });

  test("two importers at once store each byte once", async () => {
    appendFileSync(path, padding(2.5 * MAX_CHUNK_BYTES) + lines.chat("last"));
    const reports = await Promise.all([rig.import(), rig.import()]);
    expect(reports.flatMap(({ failed }) => failed)).toEqual([]);
    expect([(await rig.transcript(id)).revisions, await rig.texts(id)]).toMatchObject([
      [{ size: statSync(path).size }],
      ["first", "ok", "last"],
    ]);
  });

  test("a conversation that a crash left behind its backup catches up at the next start", async () => {
    await rig.import();
    const [
      {
        revision,
        file,
        chunk: { size },
      },
    ] = rig.calls.filter(({ chunk }) => chunk);
    const chunk = await pack(size, Buffer.from(lines.chat("unseen")));
    const { conversationId } = await rig.access(id);
    await rig.store.transcripts.save({ id: conversationId, file, revision, held: size, chunk, now: new Date() });
    await rig.restart();
    await expect.poll(() => rig.texts(id)).toEqual(["first", "ok", "unseen"]);
  });

  test("a chunk that is damaged or out of place is refused", async () => {
    await rig.import();
    const [{ name, ...first }] = rig.calls.filter(({ chunk }) => chunk);
    const next = { ...first, held: first.chunk.size, chunk: await pack(first.chunk.size, Buffer.from("x")) };
    await expect(
      rig.vault.call(name, { ...next, chunk: { ...next.chunk, sha256: first.chunk.sha256 } }),
    ).rejects.toThrow("damaged");
    for (const misplaced of [first, { ...next, revision: 2 }, { ...first, revision: 3 }]) {
      await expect(rig.vault.call(name, misplaced)).rejects.toMatchObject({ code: "conflict" });
    }
    expect((await rig.transcript(id)).revisions).toMatchObject([{ size: first.chunk.size }]);
  });

  test("a skipped file is taken once it grows into a session, and links are failures", async () => {
    writeFileSync(path, jsonl({ type: "summary" }));
    symlinkSync(
      writeTo(join(rig.home, "outside/a.jsonl"), new ClaudeLines().chat("private")),
      join(path, "../link.jsonl"),
    );
    symlinkSync(join(rig.home, "outside"), join(path, "../../-linked"));
    const link = { error: expect.stringMatching(/symbolic link/) };
    expect(await rig.import()).toMatchObject({ imported: 0, skipped: [{ file: path }], failed: [link, link] });
    appendFileSync(path, lines.chat("now"));
    expect(await rig.import()).toMatchObject({ imported: 1, skipped: [] });
    expect((await rig.imports.status()).importers).toMatchObject([{ host: "desk", failedCount: 2 }]);
  });

  test("a writer cannot touch imported rows, and an import leaves a person's title", async () => {
    await rig.import();
    const access = await rig.access(id);
    await expect(rig.store.write(access, { ops: [put((await rig.messages(id))[0].id, "x")] })).rejects.toMatchObject({
      code: "forbidden",
    });
    await rig.store.updateConversation(access, { title: "Mine" });
    appendFileSync(path, jsonl({ type: "ai-title", aiTitle: "Theirs" }));
    await rig.import();
    expect((await rig.conversation(id)).title).toBe("Mine");
  });
});

describe("projects", () => {
  const inRepository = () => {
    const cwd = join(rig.home, "a".repeat(120), "b".repeat(120));
    mkdirSync(cwd, { recursive: true });
    execFileSync("sh", ["-c", "git init -q && git remote add origin git@example.com:team/app"], {
      cwd,
      env: { PATH: process.env.PATH, HOME: rig.home },
    });
    rmSync(path);
    writeTo(join(path, "../../-cut-short-1x2y", `${id}.jsonl`), new ClaudeLines({ cwd }).chat("hi"));
    return cwd;
  };

  test("a long path is found by listing, and is orphaned once its folder has moved", async () => {
    const cwd = inRepository();
    await rig.import();
    expect(await rig.store.listProjects("owner", {})).toEqual([{ name: "example.com/team/app", conversations: 1 }]);
    renameSync(cwd, join(rig.home, "moved"));
    expect(await rig.import()).toMatchObject({ unchanged: 1 });
    expect(await rig.list({ project: cwd })).toMatchObject([{ project: { kind: "orphaned" } }]);
  });

  test("a failing git is reported, holds up no backup, and is asked again", async () => {
    inRepository();
    chmodSync(writeTo(join(rig.home, "bin/git"), "#!/bin/sh\nexit 1"), 0o755);
    expect((await rig.import()).failed).toMatchObject([{ error: expect.stringMatching(/backed up, but.*git failed/) }]);
    expect(await rig.conversation(id)).toMatchObject({ project: null, messageCount: 1 });
    rmSync(join(rig.home, "bin/git"));
    await rig.import();
    expect((await rig.conversation(id)).project.kind).toBe("remote");
  });
});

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

  test.each([
    ["shorter", ["new"]],
    ["longer", ["new", "b", "c", "d", "e"]],
  ])("another conversation, %s, is shown, and the old one can be read", async (_, texts) => {
    appendFileSync(path, jsonl(lines.user("second"), lines.assistant("costly", { usage: { output_tokens: 9 } })));
    await rig.import();
    writeFileSync(path, new ClaudeLines().chat(...texts));
    await rig.import();
    expect([await revisions(), await rig.texts(id)]).toEqual([[false, true], texts]);
    expect([(await rig.messages(id))[0].promptIndex, (await rig.transcript(id)).usage.outputTokens]).toEqual([1, 0]);
    expect(await rig.list()).toMatchObject([{ title: "new", messageCount: texts.length, disk: "present" }]);

    const copyId = await rig.backups.copyRevision({ id, revision: 1 });
    expect(await rig.backups.copyRevision({ id, revision: 1 })).toBe(copyId);
    expect(await rig.list({ archived: true })).toMatchObject([
      { id: copyId, title: "first (revision 1)", messageCount: 4 },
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
    expect([await rig.texts(id), (await rig.conversation(id)).disk]).toEqual([["first", "ok", "newer"], "replaced"]);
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

  test("a deleted conversation's bytes are removed, and it is not imported again", async () => {
    await rig.import();
    await rig.store.deleteConversation(await rig.access(id));
    appendFileSync(path, lines.chat("more"));
    expect(await rig.import()).toMatchObject({ imported: 0, deleted: 1, failed: [] });
    expect(await rig.list()).toEqual([]);
    await expect.poll(() => runSql(rig.url, "select from chunks")).toEqual([]);
  });
});

test("a subagent is its own conversation, linked to its parent when there is one", async () => {
  const subagent = (parent) => new ClaudeLines({ sessionId: parent, isSidechain: true }).chat("task", "done");
  rig.claudeFile(`${id}/subagents/agent-a.jsonl`, subagent(id));
  rig.claudeFile(`${id}/subagents/agent-a.meta.json`, '{"description":"Described"}');
  rig.claudeFile("agent-b.jsonl", subagent(randomUUID()));
  expect(await rig.import()).toMatchObject({ imported: 3 });
  const { subagents, conversationId } = await rig.transcript(id);
  expect(subagents).toMatchObject([{ title: "Described" }]);
  expect(await rig.transcript(subagents[0].id)).toMatchObject({ parent: { id: conversationId }, resumeCommand: null });
  expect((await rig.list({ subagents: false })).map(({ title }) => title).sort()).toEqual(["first", "task"]);
});

describe("Codex", () => {
  const [base, fork] = [randomUUID(), randomUUID()];
  const shared = jsonl(codex.meta(base), codex.said("user", "shared"));
  const forked = jsonl(
    codex.meta(fork, { history_base: { thread_id: base, end_byte_offset: shared.length } }),
    codex.said("user", "own"),
  );
  const dated = (one) => `sessions/2026/01/02/${codex.nameOf(one)}`;

  test("a rollout stays one revision of one conversation as it is compressed, archived and resumed", async () => {
    let file = rig.codexFile(dated(base), shared);
    await rig.import();
    for (const [name, content] of [
      [`${dated(base)}.zst`, asZstandard(shared)],
      [`archived_sessions/${codex.nameOf(base)}.zst`, asZstandard(shared)],
      [dated(base), shared + jsonl(codex.said("user", "resumed"))],
    ]) {
      rmSync(file);
      file = rig.codexFile(name, content);
      await rig.import();
      expect(await rig.transcript(base)).toMatchObject({ disk: "present", revisions: [{ number: 1 }] });
    }
    expect(await rig.texts(base)).toEqual(["shared", "resumed"]);
  });

  test("a fork keeps to the revision of its base that it was made from", async () => {
    const [baseFile, forkFile] = [rig.codexFile(dated(base), shared), rig.codexFile(dated(fork), forked)];
    await rig.import();
    writeFileSync(baseFile, jsonl(codex.meta(base), codex.said("user", "rewritten, and longer")));
    await rig.import();
    appendFileSync(forkFile, jsonl(codex.said("user", "more")));
    await rig.import();
    expect(await rig.texts(fork)).toEqual(["shared", "own", "more"]);
    await rig.restore(fork, { replace: true });
    expect(readFileSync(baseFile, "utf8")).toBe(shared);
  });

  test("a fork is shown whole once its base arrives, and keeps that base's bytes through its deletion", async () => {
    rig.codexFile(dated(fork), forked);
    await rig.import();
    expect(await rig.texts(fork)).toEqual([expect.stringMatching(/missing/), "own"]);
    const longer = shared + jsonl(codex.said("user", "after the fork"));
    rig.codexFile(dated(base), longer);
    await rig.import();
    expect(await rig.texts(fork)).toEqual(["shared", "own"]);

    await rig.store.deleteConversation(await rig.access(base));
    await rig.store.transcripts.purgeDeleted();
    rmSync(join(rig.home, ".codex"), { recursive: true });
    await rig.restore(fork);
    expect([base, fork].map((one) => readFileSync(join(rig.home, ".codex", dated(one)), "utf8"))).toEqual([
      longer,
      forked,
    ]);

    await rig.store.deleteConversation(await rig.access(fork));
    await expect.poll(() => runSql(rig.url, "select from revisions")).toHaveLength(1);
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

  test("of two different files with one id the longer is shown, and its loss is not hidden", async () => {
    older(path);
    writeTo(join(path, "../../-worktree", `${id}.jsonl`), new ClaudeLines().chat("fragment"));
    await rig.import();
    rmSync(path);
    await rig.import();
    expect([await rig.texts(id), (await rig.conversation(id)).disk]).toEqual([["first", "ok"], "replaced"]);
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

test("a subagent that is gone is listed as gone, unless its parent stands for it", async () => {
  const subagent = rig.claudeFile(`${id}/subagents/agent-a.jsonl`, new ClaudeLines({ sessionId: id }).chat("task"));
  await rig.import();
  for (const [file, title] of [
    [subagent, "task"],
    [path, "first"],
  ]) {
    rmSync(file);
    await rig.import();
    expect(await rig.list({ gone: true, subagents: false })).toMatchObject([{ title }]);
  }
});

test("a name that is given outside the transcript is taken, however late", async () => {
  rig.codexFile(`sessions/${codex.nameOf(id)}`, jsonl(codex.meta(id), codex.said("user", "hi")));
  await rig.import();
  rig.codexFile("session_index.jsonl", jsonl({ id, thread_name: "Renamed" }));
  await rig.import();
  expect(await rig.list({ agent: "codex" })).toMatchObject([{ title: "Renamed" }]);
});

test("a writer cannot take an id that the import will need", async () => {
  await rig.import();
  const write = rig.store.write(await rig.access(id), { ops: [put("imported-1-3", "mine")] });
  await expect(write).rejects.toMatchObject({ code: "forbidden" });
});
