import { codexLines, jsonl } from "@rejoin/testing";
import { expect, test } from "vitest";
import { read } from "./read.ts";

const { line, meta, item, event, said, tokens } = codexLines;
const show = (...records) => read("codex", jsonl(meta("id"), ...records));
const completed = (type, fields) => event("item_completed", { item: { type, ...fields } });

test("twins are shown once in either order and either mode, and a repeated prompt each time", () => {
  const { outline } = show(
    ...[said("user", "again"), event("user_message", { message: "again" })],
    ...[event("agent_reasoning", { text: "hm" }), item("reasoning", { summary: [{ text: "hm" }] })],
    ...[event("agent_message", { message: "ok" }), said("assistant", "ok")],
    ...[completed("UserMessage", { content: [{ type: "text", text: "again" }] }), said("user", "again")],
    completed("Reasoning", { summary_text: ["only an event"] }),
    ...[said("assistant", "ok"), completed("AgentMessage", { content: [{ type: "Text", text: "ok" }] })],
    said("user", "again"),
  );
  expect(outline).toEqual([
    "user: again",
    "reasoning: hm",
    "assistant: ok",
    "user: again",
    "reasoning: only an event",
    "assistant: ok",
    "user: again",
  ]);
});

test("injected text is no prompt, unless an event says that it was typed", () => {
  const { outline, title, turns } = show(
    said("developer", "rules"),
    said("user", "unmarked instructions"),
    said("user", "<environment_context>x</environment_context>"),
    said("user", "# AGENTS.md instructions for /app"),
    ...[said("user", "<my_tag>typed</my_tag>"), event("user_message", { message: "<my_tag>typed</my_tag>" })],
  );
  expect(outline.filter((one) => !one.startsWith("context"))).toEqual(["user: <my_tag>typed</my_tag>"]);
  expect([title, turns.length]).toEqual(["<my_tag>typed</my_tag>", 1]);
});

test("a call fails by its exit code, wherever that is recorded", () => {
  const call = (call_id, output, ...between) => [
    item("function_call", { call_id, name: "shell", arguments: "{}" }),
    ...between,
    item("function_call_output", { call_id, output }),
  ];
  const late = show(...call("0", "no"), event("exec_command_end", { call_id: "0", exit_code: 1 }));
  expect(late.messages).toMatchObject([{ data: { state: "failed", output: "no" } }]);
  const { messages } = show(
    ...call("1", JSON.stringify({ output: "no", metadata: { exit_code: 2 } })),
    ...call("2", "Wall time: 1\nProcess exited with code 1\nOutput:\n"),
    ...call("3", [{ type: "input_text", text: "no" }], event("exec_command_end", { call_id: "3", exit_code: 1 })),
    ...call("4", "Process exited with code 0\nOutput:\nProcess exited with code 1"),
    completed("CommandExecution", { id: "of a script", command: ["ls", "-l"], exit_code: 0, aggregated_output: "a" }),
  );
  expect(messages.map(({ data }) => data.state)).toEqual(["failed", "failed", "failed", "completed", "completed"]);
  expect([messages[0].data.output, messages[4].data.title]).toEqual(["no", "exec: ls -l"]);
});

test("a patch is shown as a diff of each file", () => {
  const input =
    "*** Begin Patch\n*** Update File: a.ts\n@@ f\n same\n-old\n+new\n*** Add File: b.ts\n+made\n*** Delete File: c.ts\n*** End Patch";
  const { messages } = show(
    item("custom_tool_call", { call_id: "p", name: "apply_patch", input }),
    event("patch_apply_end", { call_id: "p", success: true, changes: { "a.ts": {} } }),
  );
  expect(messages.slice(1).map(({ data }) => [data.path, data.oldText, data.newText])).toEqual([
    ["a.ts", "same\nold\n", "same\nnew\n"],
    ["b.ts", null, "made\n"],
    ["c.ts", "", null],
  ]);
});

test("usage is each request's, once, and not what a subagent copied from its parent", () => {
  const restated = line("token_usage_record", { usage: { output_tokens: 5 } });
  expect(
    show(tokens(5, 900), tokens(5, 900), restated, event("token_count", { info: null }), tokens(7, 950)).usage,
  ).toEqual({ inputTokens: 20, outputTokens: 12 });
  const copied = [
    meta("child", { subagent_history_start_ordinal: 3 }),
    meta("parent"),
    { ...tokens(5, 1), ordinal: 2 },
    { ...tokens(7, 2), ordinal: 3 },
  ];
  expect(read("codex", jsonl(...copied)).usage.outputTokens).toBe(7);
});

test("a compaction is one divider, without the history that it repeats", () => {
  const compacted = line("compacted", { message: "so far", replacement_history: [said("user", "old").payload] });
  expect(show(compacted, tokens(1, 1), event("context_compacted")).outline).toEqual(["compaction: so far"]);
});

test("reads the unwrapped layout", () => {
  const records = [
    { id: "id", timestamp: "2025-08-01T00:00:00Z" },
    { record_type: "state" },
    said("user", "hi").payload,
    said("assistant", "hello").payload,
  ];
  const { outline, messages } = read("codex", jsonl(...records));
  expect([outline, messages[1].createdAt]).toEqual([["user: hi", "assistant: hello"], "2025-08-01T00:00:00.000Z"]);
});
