import { ClaudeLines, jsonl } from "@rejoin/testing";
import { beforeEach, expect, test } from "vitest";
import { FORMATS, TranscriptReader } from "../src/index.ts";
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
  expect(usage).toEqual({ inputTokens: 111, cachedTokens: 100, outputTokens: 50 });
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

const edit = (id) => lines.call(id, "Edit", { file_path: "a.ts", old_string: "x", new_string: "y" });
const endings = ({ messages }) =>
  messages.flatMap(({ kind, status, data }) =>
    kind === "tool" ? `${data.state} ${status}` : kind === "diff" ? `diff ${status}` : [],
  );

test("an edit is only proposed until its result comes, and is unfinished if its turn ends without one", () => {
  const start = [lines.user("go"), edit("e")];
  const unfinished = ["pending interrupted", "diff interrupted"];
  const done = ["completed complete", "diff complete"];
  expect(endings(show(...start))).toEqual(["pending complete", "diff interrupted"]);
  expect(endings(show(...start, lines.result("e", "ok")))).toEqual(done);
  for (const end of [
    lines.user("next"),
    lines.user("[Request interrupted by user]"),
    lines.user("[This turn ended before it finished.]"),
    lines.line("system", { subtype: "turn_duration" }),
    lines.result("e", "Its outcome is unknown.", { is_error: true }, { toolDenialKind: "interrupted" }),
  ]) {
    expect(endings(show(...start, end))).toEqual(unfinished);
  }
  expect(endings(show(...start, lines.user("next"), lines.result("e", "late")))).toEqual(done);
});

test("calls that never finish do not pile up in what a reader remembers", () => {
  const write = (id) => lines.call(`${id}`, "Write", { file_path: "a", content: "x".repeat(10_000) });
  const sizeAfter = (length) => {
    const reader = new TranscriptReader(FORMATS.claude);
    for (let id = 0; id < length; id++) Array.from(reader.push(Buffer.from(jsonl(lines.user("go"), write(id)))));
    return reader.save().length;
  };
  expect(sizeAfter(100) - sizeAfter(20)).toBeLessThan(10_000);
});

test("a line's own marks say who wrote it, and its tag does where it has none", () => {
  const delivery = "<task-notification>done</task-notification>\nRead its output.";
  const { messages } = show(
    lines.user("plain words", { origin: { kind: "peer" } }),
    lines.user("plain words", { promptSource: "system" }),
    lines.line("attachment", { attachment: { type: "queued_command", prompt: "plain", origin: { kind: "channel" } } }),
    lines.user(delivery),
    lines.user('<teammate-message teammate_id="a">hi</teammate-message>'),
    lines.user(delivery, { origin: { kind: "human" } }),
    lines.user("[Request interrupted by user] means what?", { promptSource: "sdk" }),
  );
  expect(messages.map(({ kind }) => kind)).toEqual([...Array(5).fill("context"), "text", "text"]);
  expect(messages[5].text).toBe(delivery);
});

test("a command gives the title if the model answers it", () => {
  const command = (name) => lines.user(`<command-name>${name}</command-name><command-args>it</command-args>`);
  expect(show(command("/clear"), command("/fix"), lines.assistant("Sure?"), lines.user("yes")).title).toBe("/fix it");
  expect(show(command("/model"), lines.user("hello"), lines.assistant("hi")).title).toBe("hello");
});

test("a reply that was cut off is a reply, and Claude Code's own filler is not", () => {
  const synthetic = (text) => lines.assistant(text, { model: "<synthetic>" });
  expect(show(synthetic("It holds"), synthetic("No response requested.")).outline).toEqual([
    "assistant: It holds",
    "notice: No response requested.",
  ]);
});

test("the provider's tools are shown with their results, and each of their requests counts", () => {
  const iterations = [
    { type: "message", input_tokens: 1, output_tokens: 2 },
    { type: "advisor_message", input_tokens: 500, output_tokens: 40 },
  ];
  const part = (block) =>
    lines.assistant(block, { id: "one", usage: { input_tokens: 1, output_tokens: 2, iterations } });
  const { messages, usage } = show(
    part({ type: "server_tool_use", id: "a", name: "advisor" }),
    part({ type: "advisor_tool_result", tool_use_id: "a", content: { type: "advisor_result", text: "Lock it." } }),
    part({ type: "server_tool_use", id: "w", name: "web_search" }),
    part({
      type: "web_search_tool_result",
      tool_use_id: "w",
      content: { type: "web_search_tool_result_error", error_code: "unavailable" },
    }),
    lines.call("s", "ToolSearch", {}),
    lines.result("s", [{ type: "tool_reference", tool_name: "WebFetch" }]),
  );
  expect(messages.map(({ data }) => [data.state, data.output])).toEqual([
    ["completed", "Lock it."],
    ["failed", "unavailable"],
    ["completed", "WebFetch"],
  ]);
  expect(usage).toEqual({ inputTokens: 501, outputTokens: 42 });
});

test("tasks are one plan for each turn, which only the calls that succeed change", () => {
  const use = (name, input, toolUseResult) => {
    const id = JSON.stringify(input);
    return [lines.call(id, name, input), lines.result(id, "", {}, { toolUseResult })];
  };
  const records = [
    ...use("TaskCreate", { subject: "One" }, { task: { id: "1" } }),
    ...use("TaskCreate", { subject: "Two" }, { task: { id: "2" } }),
    ...use("TaskUpdate", { taskId: "1", status: "in_progress" }, { success: true }),
    ...use("TaskUpdate", { taskId: "2", status: "completed" }, { success: false }),
    lines.user("drop it"),
    ...use("TaskUpdate", { taskId: "1", status: "deleted" }, { success: true }),
  ];
  const plans = read("claude", ...records.map((record) => jsonl(record))).messages.filter(
    ({ kind }) => kind === "plan",
  );
  expect(plans.map(({ data }) => data.entries.map(({ text, state }) => `${text} ${state}`))).toEqual([
    ["One running", "Two pending"],
    ["Two pending"],
  ]);
});

test.each([{ requestSessionId: "old" }, { forkedFrom: { sessionId: "old" } }])(
  "what was copied from another session is not counted, and leads to that session: %j",
  (mark) => {
    const { usage, messages } = show(
      lines.assistant("copied", { usage: { output_tokens: 900 } }, mark),
      lines.assistant("its own", { usage: { output_tokens: 7 } }, { requestSessionId: lines.id }),
      { type: "continued-in", continuedInSessionId: "new" },
    );
    expect(usage.outputTokens).toBe(7);
    expect(messages.map(({ data, text }) => data?.sourceId ?? text)).toEqual(["old", "copied", "its own", "new"]);
  },
);
