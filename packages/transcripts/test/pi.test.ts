import { jsonl } from "@rejoin/testing";
import { expect, test } from "vitest";
import { read } from "./read.ts";

const entry = (id, parentId, message) => ({ type: "message", id, parentId, message });
const user = (content) => ({ role: "user", content });

test("reads a version 1 list, with its edits, commands, errors and usage", () => {
  const usage = { input: 1, cacheRead: 10, cacheWrite: 100, output: 5 };
  const messages = [
    user("go"),
    {
      role: "assistant",
      usage,
      content: [{ type: "toolCall", id: "c", name: "edit", arguments: { path: "a", oldText: "x", newText: "y" } }],
    },
    { role: "toolResult", toolCallId: "c", content: [{ type: "text", text: "ok" }] },
    { role: "assistant", usage, content: [], stopReason: "aborted" },
    { role: "bashExecution", command: "ls", output: "a" },
    user("again"),
    { role: "assistant", content: [], stopReason: "error", errorMessage: "429" },
  ];
  const shown = read(
    "pi",
    jsonl(...messages.map((message) => ({ type: "message", message })), { type: "session_info", name: "Named" }),
  );
  expect(shown).toMatchObject({
    outline: ["user: go", "tool: edit", "diff: a", "command: ! ls", "context: a", "user: again", "error: 429"],
    turns: [{ status: "cancelled" }, { status: "failed" }],
    usage: { inputTokens: 222, outputTokens: 10 },
    title: "Named",
  });
});

test("shows every branch of the tree once, and marks where one is left", () => {
  const first = entry("1", null, user("a"));
  const { outline, messages } = read(
    "pi",
    jsonl(
      first,
      entry("2", "1", user("b")),
      first,
      { type: "label", id: "3", parentId: "1" },
      entry("4", "3", user("c")),
    ),
  );
  expect(outline).toEqual(["user: a", "user: b", "user: c"]);
  expect(messages.map(({ data }) => data?.note)).toEqual([undefined, undefined, expect.stringMatching(/^Branched/)]);
});

const at = (second) => `2026-01-01T00:00:0${second}.000Z`;
const spent = (output) => ({ usage: { output } });

test("every request counts, but not one that a fork copied", () => {
  const { usage } = read(
    "pi",
    jsonl(
      { type: "session", id: "s", timestamp: at(5), parentSession: "/old.jsonl" },
      { type: "message", timestamp: at(1), message: { role: "assistant", ...spent(9000) } },
      { type: "message", timestamp: at(6), message: { role: "toolResult", toolCallId: "c", ...spent(1) } },
      { type: "compaction", timestamp: at(7), ...spent(20) },
      { type: "branch_summary", timestamp: at(8), ...spent(300) },
      { type: "usage", timestamp: at(9), ...spent(4000) },
    ),
  );
  expect(usage.outputTokens).toBe(4321);
});

test("a skill or a file that pi put into a prompt is context", () => {
  const { outline } = read(
    "pi",
    jsonl(
      entry("1", null, user('<skill name="pdf" location="/s/SKILL.md">\nHow.\n</skill>\n\nsplit it')),
      entry("2", "1", user('<file name="/a.txt">\nA.\n</file>\nsum it up')),
    ),
  );
  expect(outline).toEqual([
    "command: /skill:pdf split it",
    expect.stringMatching(/^context: <skill/),
    "user: sum it up",
    expect.stringMatching(/^context: <file/),
  ]);
});

test("an edit in a reply that was aborted is unfinished, as is a nested call that says so", () => {
  const edit = { type: "toolCall", id: "e", name: "edit", arguments: { path: "a", oldText: "x", newText: "y" } };
  const calls = ["ok", "error", "unfinished"].map((status) => ({ id: status, name: "read", status }));
  const { messages } = read(
    "pi",
    jsonl(
      entry("1", null, { role: "toolResult", toolCallId: "script", nestedCalls: { calls } }),
      entry("2", "1", { role: "assistant", content: [edit], stopReason: "aborted" }),
    ),
  );
  expect(messages.slice(1).map(({ kind, status, data }) => `${data.state ?? kind} ${status}`)).toEqual([
    "completed complete",
    "failed complete",
    "pending interrupted",
    "pending interrupted",
    "diff interrupted",
  ]);
});

test("the ids that pi gives to a version 1 file's entries change no message's id", () => {
  const old = { type: "message", timestamp: at(1), message: user("a") };
  const idOf = (record) => read("pi", jsonl(record)).messages[0].id;
  expect(idOf({ ...old, id: "random", parentId: null })).toBe(idOf(old));
});
