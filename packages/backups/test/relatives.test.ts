import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asZstandard, ClaudeLines, codexLines as codex, jsonl, runSql } from "@rejoin/testing";
import { beforeEach, describe, expect, test } from "vitest";
import { startRig } from "./rig.ts";

let rig, lines, id, path;
beforeEach(async () => {
  rig = await startRig();
  lines = new ClaudeLines();
  id = lines.id;
  path = rig.claudeFile(`${id}.jsonl`, lines.chat("first", "ok"));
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

test("a name that is given outside the transcript is taken, however late", async () => {
  rig.codexFile(`sessions/${codex.nameOf(id)}`, jsonl(codex.meta(id), codex.said("user", "hi")));
  await rig.import();
  rig.codexFile("session_index.jsonl", jsonl({ id, thread_name: "Renamed" }));
  await rig.import();
  expect(await rig.list({ agent: "codex" })).toMatchObject([{ title: "Renamed" }]);
});

test("requests that Claude Code copied without a mark count once, in the session that made them", async () => {
  const rig = await startRig();
  const lines = new ClaudeLines({ cwd: "/app" });
  const turn = (output_tokens) => [lines.user("Go"), lines.assistant("Done", { usage: { output_tokens } })];
  const write = (records, sessionId = randomUUID()) => {
    rig.claudeFile(`${sessionId}.jsonl`, jsonl(...records.map((line) => ({ ...line, sessionId }))));
    return sessionId;
  };
  const totals = (...ids) => Promise.all(ids.map(async (id) => (await rig.transcript(id)).usage.outputTokens));
  const shared = [...turn(800), ...turn(100)];
  const forked = [...shared, ...turn(10)];
  const [original, fork, forkOfFork] = [write(shared), write(forked), write([...forked, ...turn(1)])];
  const stranger = write(turn(5));
  await rig.import();
  expect(await totals(original, fork, forkOfFork, stranger)).toEqual([900, 10, 1, 5]);

  write([...shared, ...turn(50)], original);
  await rig.import();
  expect(await totals(original, fork, forkOfFork)).toEqual([950, 10, 1]);

  // A copy has only what follows the last compaction, and can be backed up before its original.
  const before = turn(300);
  const since = [
    lines.line("system", { subtype: "compact_boundary", parentUuid: null }),
    lines.user("So far", { isCompactSummary: true }),
    ...turn(20),
  ];
  const late = write([...since, ...turn(3)]);
  await rig.import();
  // As an earlier release stored it.
  const { conversationId } = await rig.access(late);
  const its = `conversation_id = '${conversationId}'`;
  await runSql(
    rig.url,
    `insert into message_aliases select conversation_id, id, id || '-old' from messages where ${its};
     update messages set id = id || '-old' where ${its}`,
  );
  const compacted = write([...before, ...since]);
  await rig.import();
  expect(await totals(compacted, late)).toEqual([320, 3]);
});
