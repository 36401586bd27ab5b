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
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { MAX_CHUNK_BYTES } from "@rejoin/protocol";
import { ClaudeLines, jsonl, put, runSql, writeTo } from "@rejoin/testing";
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
    writeFileSync(path, "");
    for (let at = 0; at < bytes.length; at += 131) {
      appendFileSync(path, bytes.subarray(at, at + 131));
      expect((await rig.import()).failed).toEqual([]);
      if (at % 3 === 0) await rig.restart();
    }
    expect([await rig.texts(id), (await rig.transcript(id)).usage.outputTokens]).toEqual([
      ["東京\0", "", "x", "😀"],
      3,
    ]);

    // Only now, since the tokens of two copies count in just one of them.
    const whole = randomUUID();
    rig.claudeFile(`${whole}.jsonl`, bytes);
    await rig.import();
    const shown = async (one) => (await rig.messages(one)).map(({ seq, ...message }) => message);
    expect(await shown(id)).toEqual(await shown(whole));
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
      rig.backupApi.call(name, { ...next, chunk: { ...next.chunk, sha256: first.chunk.sha256 } }),
    ).rejects.toThrow("damaged");
    for (const misplaced of [first, { ...next, revision: 2 }, { ...first, revision: 3 }]) {
      await expect(rig.backupApi.call(name, misplaced)).rejects.toMatchObject({ code: "conflict" });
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
    expect((await rig.status()).importers).toMatchObject([{ host: "desk", failedCount: 2 }]);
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

test("a writer cannot take an id that the import will need", async () => {
  await rig.import();
  const write = rig.store.write(await rig.access(id), { ops: [put("imported-1-3", "mine")] });
  await expect(write).rejects.toMatchObject({ code: "forbidden" });
});
