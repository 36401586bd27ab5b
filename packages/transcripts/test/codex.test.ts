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
  expect(outline).toEqual([
    "context: rules",
    "context: unmarked instructions",
    "context: <environment_context>x</environment_context>",
    "context: # AGENTS.md instructions for /app",
    "user: <my_tag>typed</my_tag>",
  ]);
  expect([title, turns.length]).toEqual(["<my_tag>typed</my_tag>", 1]);
});

test("an image that was never answered stays, when a resumed session begins with its environment", () => {
  const content = [
    { type: "input_text", text: "look" },
    { type: "input_image", image_url: "data:image/png;base64,AAAA" },
  ];
  const asked = [item("message", { role: "user", content }), event("user_message", { message: "look" })];
  const resumed = [
    said("user", "<environment_context>x</environment_context>"),
    event("user_message", { message: "again" }),
  ];
  const { outline, turns } = show(...asked, ...resumed);
  expect([outline.slice(0, 2), turns.length]).toEqual([show(...asked).outline, 2]);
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
  const recorded = line("token_usage_record", { usage: { input_tokens: 10, output_tokens: 5 } });
  // The event is written only once the request's tools have ended.
  expect(show(recorded).usage.outputTokens).toBe(5);
  expect(
    show(recorded, tokens(5, 900), tokens(5, 900), event("token_count", { info: null }), tokens(7, 950)).usage,
  ).toEqual({ inputTokens: 20, cachedTokens: 4, outputTokens: 12 });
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

const typed = (text) => [said("user", text), event("user_message", { message: text })];

test("the labels of a message's parts say which were typed", () => {
  const labelled = (kind, text) =>
    item("message", {
      role: "user",
      content: [{ text }],
      internal_chat_message_metadata_passthrough: { content_item_kinds: [kind] },
    });
  expect(show(labelled("hooks.context", "plain"), labelled("user.text", "<my_tag>a</my_tag>")).outline).toEqual([
    "context: plain",
    "user: <my_tag>a</my_tag>",
  ]);
});

test("a message in the middle of the model's work is a prompt only if an event says so", () => {
  const { outline, turns } = show(
    ...typed("go"),
    item("function_call", { call_id: "c", name: "shell" }),
    said("user", "Warning: use the other tool."),
    item("function_call_output", { call_id: "c", output: "" }),
    ...typed("and this"),
  );
  expect(outline).toEqual(["user: go", "tool: shell", "context: Warning: use the other tool.", "user: and this"]);
  expect(turns).toHaveLength(2);
});

test.each(["## My request for Codex:", "## My request:"])("what an editor puts above %s is context", (heading) => {
  const { outline, title } = show(...typed(`# Open tabs:\n- a.ts\n\n${heading}\nRound it.\n`));
  expect([title, outline]).toEqual(["Round it.", ["user: Round it.", "context: # Open tabs:\n- a.ts"]]);
});

test("a typed shell command and a review are commands", () => {
  const result = "<result>\nExit code: 2\nDuration: 0.1 seconds\nOutput:\nno\n</result>";
  const { outline, messages } = show(
    completed("CommandExecution", { id: "c", source: "user_shell", command: ["sh", "-c", "ls"] }),
    said("user", `<user_shell_command>\n<command>\nls\n</command>\n${result}\n</user_shell_command>`),
    completed("EnteredReviewMode", { user_facing_hint: "current changes" }),
    event("user_message", { message: "Review the changes." }),
    completed("ExitedReviewMode"),
    event("user_message", { message: "fix them" }),
  );
  expect(outline).toEqual(["command: ! ls", "context: no", "command: /review current changes", "user: fix them"]);
  expect(messages[1].data.label).toMatch(/exit code 2/);
});

test("a turn that ends with an error has failed, with the provider's own words", () => {
  const message = JSON.stringify({ error: { message: "No credit." } });
  expect(show(...typed("go"), event("task_complete", { error: { message } }))).toMatchObject({
    outline: ["user: go", "error: No credit."],
    turns: [{ status: "failed", error: "No credit." }],
  });
});

test("a plan is shown once, and a reply without the markup that is meant for Codex", () => {
  const { outline } = show(
    completed("Plan", { text: "# Plan\n" }),
    event("agent_message", { message: "Here.\nOK?" }),
    said("assistant", "Here.\n<proposed_plan>\n# Plan\n</proposed_plan>\nOK?\n<oai-mem-citation>a</oai-mem-citation>"),
  );
  expect(outline).toEqual(["assistant: # Plan", "assistant: Here.\nOK?"]);
});

test("a moved file's diff begins with its path, since the store reads only the start of a long one", () => {
  const changes = { a: { type: "update", move_path: "b", unified_diff: "@@ -1 +1 @@\n-x\n+y\n" } };
  const { messages } = show(completed("FileChange", { id: "p", status: "completed", changes }));
  expect(JSON.stringify(messages.find(({ kind }) => kind === "diff").data)).toMatch(/^{"path":"b"/);
});

test("a patch that was refused, aborted or never answered is not shown as made", () => {
  const cmd = "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n-x\n+y\n*** End Patch\nEOF";
  const endedBy = (end) =>
    show(
      item("function_call", { call_id: "p", name: "exec_command", arguments: JSON.stringify({ cmd }) }),
      end,
    ).messages.map(({ status, data }) => `${data.state ?? `${data.oldPath} to ${data.path}`} ${status}`);
  const output = (output) => item("function_call_output", { call_id: "p", output });
  expect(endedBy(output("Exit code: 0\nOutput:\nSuccess."))).toEqual(["completed complete", "a to b complete"]);
  expect(endedBy(output("apply_patch verification failed: no such file"))).toEqual(["failed complete"]);
  for (const end of [
    output("Wall time: 1.1 seconds\naborted by user"),
    event("task_complete"),
    event("task_started"),
  ]) {
    expect(endedBy(end)).toEqual(["pending interrupted", "a to b interrupted"]);
  }
});

test("a spawning call names its subagent", () => {
  const started = completed("SubAgentActivity", { id: "s", kind: "started", agent_thread_id: "child" });
  const { messages } = show(item("function_call", { call_id: "s", name: "spawn_agent" }), started);
  expect(messages[0].data.subagent).toBe("child");
});

const FORKED_AT = Date.UTC(2026, 0, 1);
const idAt = (time) => time.toString(16).padStart(12, "0").replace(/^.{8}/, "$&-").concat("-7000-8000-000000000000");
const started = (fields) => event("task_started", fields);
const finished = event("task_complete");
const later = { timestamp: new Date(FORKED_AT + 5000).toISOString() };

test.each([
  ["its turns' ids", [started({ turn_id: idAt(FORKED_AT - 1) })], [finished, started({ turn_id: idAt(FORKED_AT) })]],
  ["their start times", [started({ started_at: 1 })], [finished, started({ started_at: FORKED_AT / 1000 })]],
  ["a turn that is left open", [started(), finished, started()], [started()]],
  ["its records' times", [], [{ ...line("turn_context", {}), ...later }]],
])("the history that a fork copied is not counted, and ends by %s", (_, copied, own) => {
  const header = [meta(idAt(FORKED_AT), { forked_from_id: "parent" }), meta("parent")];
  const records = [...header, ...copied, ...typed("old"), tokens(900, 1), ...own, ...typed("new"), tokens(7, 2)];
  const { usage, messages } = read("codex", ...records.map((record) => jsonl(record)));
  expect(usage.outputTokens).toBe(7);
  expect(messages.map(({ data }) => data?.note)).toEqual([undefined, expect.stringMatching(/copied/)]);
});

test("a migration to the paginated mode changes no message's id", () => {
  const ids = (...records) => show(...records).messages.map(({ id }) => id);
  expect(ids(completed("AgentMessage", { id: "item-1", content: [{ text: "ok" }] }))).toEqual(
    ids(event("agent_message", { message: "ok" })),
  );
});

test("the summary that the model wrote for a compaction is not also a reply", () => {
  const { outline } = show(said("assistant", "So far."), line("compacted", { message: "A summary:\nSo far." }));
  expect(outline).toEqual(["compaction: A summary:\nSo far."]);
});
