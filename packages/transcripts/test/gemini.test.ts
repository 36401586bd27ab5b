import { geminiLines, jsonl } from "@rejoin/testing";
import { expect, test } from "vitest";
import { read } from "./read.ts";

const { metadata, message, chat } = geminiLines;
const head = metadata("id");
const context = () => message("user", [{ text: "<session_context>\nToday\n</session_context>" }]);
const response = (id, answer) => [{ functionResponse: { id, name: "run_shell_command", response: answer } }];

test("a document shows the same as lines do, wherever it is cut, and one that is cut off keeps its whole messages", () => {
  const messages = [...chat('a "quoted" {[ brace \\', "é\nnext"), message("info", "")];
  const fields = { ...head, directories: ["/app"], messages, summary: "Named" };
  const document = Buffer.from(`\uFEFF${JSON.stringify(fields, null, 2).replaceAll("\n", "\r\n")}`);
  const lines = read("gemini", jsonl(head, ...messages, { $set: { summary: "Named" } }));
  expect(lines).toMatchObject({ title: "Named", usage: { inputTokens: 20, outputTokens: 6 } });
  expect(read("gemini", JSON.stringify(fields)).messages).toEqual(lines.messages);
  for (let cut = 0; cut < document.length; cut += 7) {
    const { messages: shown, title, damagedLines } = read("gemini", document.subarray(0, cut), document.subarray(cut));
    expect([shown, title, damagedLines]).toEqual([lines.messages, "Named", 0]);
  }
  expect(read("gemini", document.subarray(0, document.lastIndexOf("Re: é"))).outline).toEqual(
    lines.outline.slice(0, 3),
  );
});

test("an answer that is written again as its calls go on is shown and counted once", () => {
  const answer = message("gemini", "Trying.", { model: "m", thoughts: [{ subject: "Plan", description: "Run it." }] });
  const tokens = { input: 100, cached: 60, tool: 5, output: 7, thoughts: 3 };
  const calls = [
    { id: "a", name: "run_shell_command", args: { command: "false" } },
    { id: "b", name: "run_shell_command", args: { command: "cat log" } },
    { id: "c", name: "invoke_agent", args: {}, agentId: "child" },
  ];
  const results = [
    response("a", {
      output: "<untrusted_context>\nOutput: (empty)\nExit Code: 1\nProcess Group PGID: 7\n</untrusted_context>",
    }),
    response("b", { output: "Output: it said\nExit Code: 1\nand went on\nProcess Group PGID: 8" }),
    response("c", { error: "It gave up." }),
  ];
  const lines = [
    message("user", "Go."),
    answer,
    { ...answer, tokens, toolCalls: calls.map((call) => ({ ...call, status: "scheduled" })) },
    { ...answer, tokens, toolCalls: calls.map((call, at) => ({ ...call, status: "success", result: results[at] })) },
    message("user", results.flat()),
    { $patch: { updates: [{ id: answer.id, content: [{ text: "masked" }] }] } },
  ];
  const { outline, messages, usage, turns } = read("gemini", ...lines.map((line) => jsonl(line)));
  expect(outline.slice(0, 3)).toEqual(["user: Go.", "reasoning: **Plan**\n\nRun it.", "assistant: Trying."]);
  expect(messages.slice(3).map(({ data }) => [data.state, data.subagent])).toEqual([
    ["failed", undefined],
    ["completed", undefined],
    ["failed", "child"],
  ]);
  expect([usage, turns.length]).toEqual([{ inputTokens: 105, cachedTokens: 60, outputTokens: 10 }, 1]);
});

test("only what the person typed is a prompt", () => {
  const shell =
    "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na.txt\n```";
  const { outline } = read(
    "gemini",
    jsonl(
      head,
      message("user", [{ text: "<hook_context>Be brief.</hook_context>" }]),
      message("user", [{ text: shell }]),
      message("user", [{ text: "See @a" }, { text: "\n--- Content from referenced files ---" }]),
      message("user", [{ text: "Review it all." }], { displayContent: [{ text: "/review" }] }),
      message("user", "System: Please continue.", { displayContent: [{ text: "/review" }] }),
    ),
  );
  expect(outline.filter((line) => !line.startsWith("context"))).toEqual([
    "command: ! ls",
    "user: See @a",
    "user: /review",
  ]);
  expect(outline).toContain("context: Review it all.");
});

test("an error fails only a turn that was waiting, and a prompt that is taken back stays", () => {
  const [taken] = chat("taken back");
  const { turns, messages } = read(
    "gemini",
    jsonl(
      ...chat("fine"),
      message("error", "Unknown command: /x"),
      message("user", "fails"),
      message("error", "Quota exceeded."),
      taken,
      { $rewindTo: taken.id },
      ...chat("again"),
    ),
  );
  expect(turns.map(({ status }) => status)).toEqual(["completed", "failed", "cancelled", "completed"]);
  expect(messages.find(({ text }) => text === "again").data.note).toMatch(/^Rewound/);
});

test.each([
  ["lines", (history) => [...history, { $patch: { removeIds: [] } }]],
  ["one $set", (messages) => [{ $set: { messages } }]],
])("history that a compaction writes out again, as %s, is not shown twice", (_, write) => {
  const history = [
    message("user", [{ text: "<state_snapshot>So far</state_snapshot>" }]),
    message("gemini", [{ text: "Got it. Thanks for the additional context!" }]),
    message("user", [{ text: "two" }]),
    message("gemini", [{ text: "Re: two" }]),
  ];
  const { outline } = read("gemini", jsonl(head, context(), ...chat("one", "two"), ...write(history), ...chat("two")));
  expect(outline.slice(5)).toEqual([
    "compaction: <state_snapshot>So far</state_snapshot>",
    "user: two",
    "assistant: Re: two",
  ]);
});

test("a $set that leaves no message is told of, and takes nothing from view", () => {
  const { outline } = read(
    "gemini",
    jsonl(head, { $set: { messages: [] } }, ...chat("one"), { $set: { messages: [] } }),
  );
  expect(outline).toEqual(["user: one", "assistant: Re: one", expect.stringMatching(/^notice: Gemini CLI emptied/)]);
});
