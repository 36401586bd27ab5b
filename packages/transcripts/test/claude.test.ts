import { ClaudeLines, jsonl } from "@rejoin/testing";
import { beforeEach, expect, test } from "vitest";
import { read } from "./read.ts";

let lines;
beforeEach(() => {
  lines = new ClaudeLines();
});
const show = (...records) => read("claude", jsonl(...records));

test("shows reasoning, calls with their results, edits, plans and images", () => {
  const image = { type: "image", source: { media_type: "image/png", data: "AAAA" } };
  const { outline, messages, turns } = show(
    lines.user("fix it"),
    lines.assistant({ type: "thinking", thinking: "hm" }),
    lines.call("edit", "MultiEdit", { file_path: "a.ts", edits: [{ old_string: "x", new_string: "y" }] }),
    lines.call("bad", "Edit", { file_path: "b.ts", old_string: "x", new_string: "y" }),
    lines.result("bad", "not found", { is_error: true }),
    lines.result("edit", [{ type: "text", text: "ok" }, image]),
    lines.call("todo", "TodoWrite", { todos: [{ content: "test", status: "in_progress" }] }),
    lines.result("lost", "a result with no call"),
  );
  expect(outline).toEqual([
    "user: fix it",
    "reasoning: hm",
    "tool: MultiEdit",
    "diff: a.ts",
    "tool: Edit",
    "image:",
    "tool: TodoWrite",
    "plan:",
    "tool: Tool",
  ]);
  expect(messages.filter(({ kind }) => kind === "tool").map(({ data }) => [data.state, data.output])).toEqual([
    ["completed", "ok"],
    ["failed", "not found"],
    ["pending", undefined],
    ["completed", "a result with no call"],
  ]);
  expect(messages[3].data).toMatchObject({ oldText: "x", newText: "y", excerpt: true });
  expect(turns).toMatchObject([{ startedAt: "2026-01-01T00:00:01.000Z", completedAt: "2026-01-01T00:00:08.000Z" }]);
});

test("a response that spans lines is counted once, at its highest figure", () => {
  const part = (text, output_tokens) =>
    lines.assistant(text, {
      id: "one",
      usage: { input_tokens: 1, cache_creation_input_tokens: 10, cache_read_input_tokens: 100, output_tokens },
    });
  const { usage, turns } = show(
    lines.user("a"),
    part("b", 3),
    lines.result("c", ""),
    part("d", 50),
    lines.user("e"),
    part("f", 7),
  );
  expect(usage).toEqual({ inputTokens: 111, outputTokens: 50 });
  expect(turns.map((turn) => turn.usage)).toEqual([usage, null]);
});

test("only what the person typed as a prompt is one", () => {
  const { outline, turns } = show(
    lines.user("<local-command-caveat>Caveat: The messages below…</local-command-caveat>", { isMeta: true }),
    lines.user(
      "<command-message>model</command-message><command-name>/model</command-name><command-args>big</command-args>",
    ),
    lines.user("<local-command-stdout>Set \x1b[1mit\x1b[0m</local-command-stdout>"),
    lines.user("<bash-input>ls</bash-input>"),
    lines.user("a skill. Caveat: The end", { isMeta: true }),
    lines.user(
      "<ide_selection>x</ide_selection>\nwhat is <system-reminder>this</system-reminder>?\n<system-reminder>y</system-reminder>",
    ),
    lines.user("a task", { isSidechain: true }),
    lines.user("[Request interrupted by user for tool use]"),
    lines.line("attachment", { attachment: { type: "queued_command", prompt: "and this" } }),
    lines.line("attachment", {
      attachment: { type: "queued_command", prompt: "done", commandMode: "task-notification" },
    }),
    lines.assistant("Rate limited", {}, { isApiErrorMessage: true }),
  );
  expect(outline).toEqual([
    "command: /model big",
    "context: Set it",
    "command: ! ls",
    "context: a skill. Caveat: The end",
    "user: what is <system-reminder>this</system-reminder>?",
    "context: <ide_selection>x</ide_selection>",
    "context: <system-reminder>y</system-reminder>",
    "context: a task",
    "user: and this",
    "context: done",
    "error: Rate limited",
  ]);
  expect(turns.map(({ status }) => status)).toEqual(["cancelled", "failed"]);
});

test("a missing parent, parallel calls, a cycle and repeated lines give every message once", () => {
  const prompt = lines.user("go");
  const [one, two] = [lines.call("1", "Read", {}), lines.call("2", "Grep", {})];
  const { outline, messages } = show(
    ...[prompt, one, two],
    lines.result("2", "b", {}, { parentUuid: two.uuid }),
    lines.result("1", "a", {}, { parentUuid: one.uuid }),
    ...[prompt, one],
    lines.assistant("after a gap", {}, { parentUuid: "lost" }),
    lines.assistant("its own parent", {}, { uuid: "self", parentUuid: "self" }),
  );
  expect(outline).toEqual([
    "user: go",
    "tool: Read",
    "tool: Grep",
    "assistant: after a gap",
    "assistant: its own parent",
  ]);
  expect(messages.slice(1, 4).map(({ data }) => data.output ?? data.note)).toEqual([
    "a",
    "b",
    expect.stringMatching(/missing/),
  ]);
});

test("a rewind keeps both branches, and is marked", () => {
  const start = [lines.user("a"), lines.assistant("b")];
  const { outline, messages } = show(
    ...start,
    lines.user("first try"),
    lines.assistant("c"),
    lines.user("second try", { parentUuid: start[1].uuid }),
  );
  expect(outline).toHaveLength(5);
  expect(messages.map(({ data }) => data?.note)).toEqual([...Array(4), expect.stringMatching(/^Rewound/)]);
});

test("a compaction is one divider, and the lines that it replays are not shown again", () => {
  const old = [lines.user("a"), lines.assistant("b"), lines.user("c"), lines.assistant("d")];
  const { outline, messages } = show(
    ...old,
    lines.line("system", { subtype: "compact_boundary", parentUuid: null }),
    lines.user("so far", { isCompactSummary: true }),
    { ...old[2], uuid: "copy-c" },
    { ...old[3], uuid: "copy-d", parentUuid: "copy-c" },
    lines.user("c", { parentUuid: "copy-d" }),
  );
  expect(outline).toEqual(["user: a", "assistant: b", "user: c", "assistant: d", "compaction: so far", "user: c"]);
  expect(messages.at(-1).data).toBeNull();
});

test("a call names its subagent while that runs", () => {
  const progress = { data: { type: "agent_progress", agentId: "a1" }, parentToolUseID: "task" };
  expect(show(lines.call("task", "Agent", {}), lines.line("progress", progress)).messages[0].data.subagent).toBe(
    "agent-a1",
  );
});

test("the title is the custom one, the generated one, a summary of this file, or the first prompt", () => {
  const prompt = lines.user("  the first\nprompt");
  const candidates = [
    [{ type: "summary", summary: "of another file", leafUuid: "elsewhere" }, "the first prompt"],
    [{ type: "summary", summary: "summary", leafUuid: prompt.uuid }, "summary"],
    [{ type: "ai-title", aiTitle: "generated" }, "generated"],
    [{ type: "custom-title", customTitle: "custom" }, "custom"],
  ];
  for (const [index, [, title]] of candidates.entries()) {
    expect(
      show(
        ...candidates
          .slice(0, index + 1)
          .map(([line]) => line)
          .reverse(),
        prompt,
      ).title,
    ).toBe(title);
  }
});
