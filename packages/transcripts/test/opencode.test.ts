import { jsonl } from "@rejoin/testing";
import { expect, test } from "vitest";
import { read } from "./read.ts";

let count = 0;
const withId = (fields) => ({ id: `row${++count}`, ...fields });
const line = (role, fields, ...parts) => ({
  info: withId({ role, time: { created: count }, ...fields }),
  parts: parts.map(withId),
});
const text = (words, more) => ({ type: "text", text: words, ...more });
const step = (tokens) => ({ type: "step-finish", tokens });
const session = { id: "ses_one", title: "New session - 2026-01-02T03:04:05.000Z" };

test("an export shows what a journal does, in which a message can be repeated", () => {
  const shell = line("user", {}, text("The following tool was executed by the user", { synthetic: true }));
  const tool = (name, state) => ({ type: "tool", tool: name, state: { status: "completed", ...state } });
  const messages = [
    line("user", {}, text("Called the Read tool", { synthetic: true }), text("Fix it.")),
    line("assistant", {}, text("Yes."), tool("task", { metadata: { sessionId: "ses_child" } })),
    line("assistant", { error: { name: "APIError", data: { message: "Overloaded" } } }),
    shell,
    line("assistant", { parentID: shell.info.id }, tool("bash", { input: { command: "ls" }, output: "a.txt" })),
    line("user", {}, { type: "compaction" }),
    line("assistant", { summary: true }, text("So far")),
    line("user", {}, text("Again.")),
    line("assistant", { error: { name: "MessageAbortedError" } }),
  ];
  const exported = read("opencode", JSON.stringify({ info: session, messages }, null, 2));
  expect(exported.outline).toEqual([
    "user: Fix it.",
    "context: Called the Read tool",
    "assistant: Yes.",
    "tool: task",
    "error: Overloaded",
    "command: ! ls",
    "context: a.txt",
    "compaction: So far",
    "user: Again.",
  ]);
  expect(exported).toMatchObject({ title: "Fix it.", turns: [{ status: "failed" }, { status: "cancelled" }] });
  expect(exported.messages[3].data.subagent).toBe("ses_child");
  const repeated = messages.flatMap((message) => [jsonl(message), jsonl(message)]);
  expect(read("opencode", jsonl({ info: session }), ...repeated).messages).toEqual(exported.messages);
});

test.each([
  ["apart from output", { total: 137, output: 20 }, "gpt", 27],
  ["within output", { total: 130, output: 20 }, "gpt", 20],
  ["within output, with no total", { output: 20 }, "gpt", 20],
  ["Google's, with no total", { output: 20 }, "gemini-3-pro", 27],
])("each step is counted once, with its cached input and reasoning that is %s", (_, figures, modelID, output) => {
  const tokens = { input: 10, reasoning: 7, cache: { read: 60, write: 40 }, ...figures };
  const answer = line("assistant", { modelID, tokens, time: { completed: 1 } }, step(tokens), step(tokens));
  expect(read("opencode", jsonl(answer, answer)).usage).toEqual({
    inputTokens: 220,
    cachedTokens: 120,
    outputTokens: 2 * output,
  });
});

test("a fork does not count what its source spent", () => {
  const answer = (created) => line("assistant", { time: { created } }, step({ input: created, output: 1 }));
  const { usage } = read("opencode", jsonl({ info: { ...session, time: { created: 20 } } }, answer(10), answer(30)));
  expect(usage).toEqual({ inputTokens: 30, outputTokens: 1 });
});
