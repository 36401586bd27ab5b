import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { realpathSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "@rejoin/protocol";
import {
  asZstandard,
  ClaudeLines,
  codexLines as codex,
  jsonl,
  makeScratchFolder,
  removeFolder,
  writeTo,
} from "@rejoin/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { examine, SourceFile } from "../src/disk/source-file.ts";
import { agentRoots, inspect, resumeCommand } from "../src/index.ts";

let home;
beforeEach(() => {
  home = realpathSync(makeScratchFolder());
});
afterEach(() => removeFolder(home));
const look = (agent, name, content) =>
  inspect(
    content === undefined ? join(home, name) : writeTo(join(home, name), content),
    agent,
    { home, env: {} },
    systemClock,
  );

test("each agent's roots follow its own variables, of which a blank one is unset", () => {
  const dirs = (env) => agentRoots({ home: "/h", env }).map(({ dir }) => dir);
  expect(dirs({ CLAUDE_CONFIG_DIR: " ", CLAUDE_PROJECTS_DIR: "/x" })).toEqual([
    "/h/.claude/projects",
    "/h/.codex/sessions",
    "/h/.codex/archived_sessions",
    "/h/.gemini/tmp",
    "/h/.local/share/opencode",
    "/h/.pi/agent/sessions",
  ]);
  expect(
    dirs({
      CLAUDE_CONFIG_DIR: "/a",
      CODEX_HOME: "/b",
      GEMINI_CLI_HOME: "/e",
      XDG_DATA_HOME: "/f",
      PI_CODING_AGENT_DIR: "~/c",
      PI_CODING_AGENT_SESSION_DIR: "/d",
    }),
  ).toEqual([
    "/a/projects",
    "/b/sessions",
    "/b/archived_sessions",
    "/e/.gemini/tmp",
    "/f/opencode",
    "/d",
    "/h/c/sessions",
  ]);
});

test("Claude's files have a source id each, although they all carry one session id", async () => {
  const { id } = new ClaudeLines();
  const names = [id, "agent-a", `${id}/subagents/agent-a`, `${id}/subagents/workflows/w/agent-a`];
  const found = await Promise.all(
    names.map((name) => look("claude", `-app/${name}.jsonl`, new ClaudeLines({ sessionId: id }).chat("hi"))),
  );
  expect(new Set(found.map(({ sourceId }) => sourceId)).size).toBe(4);
  expect(found.map(({ parentSourceId }) => parentSourceId)).toEqual([null, id, id, id]);
  expect(found[0]).toMatchObject({ sourceId: id, branch: "main" });
});

test("a signature is found however late it comes, and a file with none is skipped with the reason", async () => {
  const bookkeeping = jsonl({ type: "file-history-snapshot", padding: "x".repeat(500) }).repeat(5000);
  expect(await look("claude", "late.jsonl", bookkeeping + new ClaudeLines().chat("hi"))).toMatchObject({
    skipped: false,
  });
  expect(await look("claude", "none.jsonl", bookkeeping)).toMatchObject({
    skipped: true,
    reason: expect.stringMatching(/no user or assistant/),
  });
  expect(await look("pi", "empty.jsonl", "")).toMatchObject({ skipped: true, reason: "It is empty." });
  expect(await look("codex", "log.jsonl", jsonl({ id: "1", timestamp: "now" }))).toMatchObject({ skipped: true });
});

test("a header is taken from the first session_meta, the unwrapped layout or the file's name", async () => {
  const [thread, rollout] = [randomUUID(), randomUUID()];
  const twoMetas = jsonl(codex.meta(thread, { session_id: "root", git: { branch: "b" } }), codex.meta("parent"));
  expect(await look("codex", "any.jsonl", twoMetas)).toMatchObject({ sourceId: thread, branch: "b" });
  expect((await look("codex", codex.nameOf(`${thread}_${rollout}`), twoMetas)).sourceId).toBe(rollout);
  const unwrapped = jsonl(
    { id: thread, timestamp: "2025-08-01T00:00:00Z" },
    codex.said("user", `<environment_context>\n<cwd>${home}</cwd>\n</environment_context>`).payload,
  );
  expect(await look("codex", "old.jsonl", unwrapped)).toMatchObject({
    sourceId: thread,
    project: { kind: "standalone" },
  });
  const headless = jsonl({ type: "message", message: { role: "user", content: "hi" } });
  expect(await look("pi", `2026-01-01T00-00-00-000Z_${thread}.jsonl`, headless)).toMatchObject({
    sourceId: thread,
    project: { kind: "orphaned" },
  });
});

test("a fork is read after the part that it inherits, from a compressed archive too", async () => {
  const [base, fork] = [randomUUID(), randomUUID()];
  const shared = jsonl(codex.meta(base), codex.said("user", "shared"), codex.tokens(5, 5));
  const history_base = { thread_id: base, end_byte_offset: shared.length };
  const name = `sessions/2026/01/02/${codex.nameOf(fork)}`;
  const alone = await look(
    "codex",
    name,
    jsonl(codex.meta(fork, { history_base }), codex.said("user", "own"), codex.tokens(7, 12)),
  );
  expect(alone.messages.map(({ text }) => text)).toEqual([expect.stringMatching(/missing/), "own"]);

  writeTo(
    join(home, `archived_sessions/${codex.nameOf(base)}.zst`),
    asZstandard(shared + jsonl(codex.said("user", "later"))),
  );
  writeTo(
    join(home, "session_index.jsonl"),
    jsonl({ id: fork, thread_name: "old" }, { id: fork, thread_name: "Named" }, { id: base, thread_name: "other" }),
  );
  const { messages, usage, title } = await look("codex", name);
  expect([messages.map(({ text }) => text), usage.outputTokens, title]).toEqual([["shared", "own"], 7, "Named"]);
});

test("what cannot be read is an error, and never a skip", async () => {
  symlinkSync(writeTo(join(home, "real.jsonl"), new ClaudeLines().chat("hi")), join(home, "link.jsonl"));
  execFileSync("mkfifo", [join(home, "pipe.jsonl")]);
  await expect(look("claude", "link.jsonl")).rejects.toThrow("symbolic link");
  await expect(look("claude", "pipe.jsonl")).rejects.toThrow("not a regular file");
  await expect(look("claude", "missing.jsonl")).rejects.toThrow("ENOENT");
  await expect(look("codex", "cut.jsonl.zst", asZstandard(jsonl(codex.meta("id"))).subarray(0, -5))).rejects.toThrow(
    "decompressed",
  );
});

test("a file that is swapped between being examined and being opened is refused", async () => {
  const path = writeTo(join(home, "a.jsonl"), "one");
  const examined = await examine(path);
  renameSync(writeTo(join(home, "b"), "two"), path);
  await expect(SourceFile.use(path, async () => {}, examined)).rejects.toThrow("Another file took its place");
});

test("a resume command keeps a folder and an id as text", () => {
  const folder = join(home, "it's $(a) `b` !c");
  writeTo(join(folder, "file"), "");
  const script = `claude() { printf '%s\\n' "$PWD" "$@"; }; ${resumeCommand("claude", "x; y", folder)}`;
  expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe(`${folder}\n--resume\nx; y\n`);
});

test("pi's sessionDir setting is a root, unless it is relative or cannot be read", () => {
  const dirsWith = (settings, env = {}) => {
    writeTo(join(home, ".pi/agent/settings.json"), settings);
    return agentRoots({ home, env }).flatMap(({ agent, dir }) => (agent === "pi" ? dir.replace(home, "~") : []));
  };
  const usual = "~/.pi/agent/sessions";
  expect(dirsWith('\uFEFF{"sessionDir": "~/mine"}')).toEqual(["~/mine", usual]);
  expect(dirsWith('{"sessionDir": "/a"}', { PI_CODING_AGENT_SESSION_DIR: "/b" })).toEqual(["/b", "/a", usual]);
  for (const settings of ['{"sessionDir": ".pi/sessions"}', '{"sessionDir": 1}', "{"]) {
    expect(dirsWith(settings)).toEqual([usual]);
  }
});

test("a Claude session that was sent to the background goes on from what it shares with its original", async () => {
  const lines = new ClaudeLines();
  const reply = (text, output_tokens) => lines.assistant(text, { usage: { output_tokens } });
  const shared = [lines.user("één"), reply("two", 900)];
  const copyId = randomUUID();
  const copy = [...shared, lines.user("go on"), reply("four", 7)].map((line) => ({
    ...line,
    sessionId: copyId,
    sessionKind: "bg",
  }));
  writeTo(join(home, `-app/${lines.id}.jsonl`), jsonl(...shared, lines.user("only in the original")));
  const { messages, usage } = await look("claude", `-app/${copyId}.jsonl`, jsonl(...copy));
  expect(messages.map(({ data, text }) => data?.sourceId ?? text)).toEqual(["één", "two", lines.id, "go on", "four"]);
  expect(usage.outputTokens).toBe(7);
});
