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
