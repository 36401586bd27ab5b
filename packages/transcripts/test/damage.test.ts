import { MAX_MESSAGE_BYTES, Op, typedContent } from "@rejoin/protocol";
import { ClaudeLines, codexLines as codex, jsonl } from "@rejoin/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { read } from "./read.ts";

const [first, second, third] = new ClaudeLines().chat('one {"}\\', "two\u2028\u2029 😀", "three }").split("\n");
const CLEAN = `${first}\n${second}\n${third}\n`;
const ALL = read("claude", CLEAN).outline;

test.each([
  ["a byte-order mark", `\uFEFF${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["blank lines", `\n${CLEAN.replaceAll("\n", "\n \n\n")}`],
  ["no last newline", CLEAN.trimEnd()],
  ["a lost newline", `${first}${second}\n${third}\n`],
])("a file with %s reads like a clean one", (_, text) => {
  expect(ALL).toEqual(['user: one {"}\\', "assistant: two\u2028\u2029 😀", "user: three }"]);
  expect(read("claude", text)).toEqual(read("claude", CLEAN));
});

test.each([
  ["a cut-off line", `${first}\n${second.slice(0, 60)}\n${third}\n`, [ALL[0], ALL[2]]],
  ["a cut-off record with a whole one glued on", `${first}\n${second.slice(0, 60)}${third}\n`, [ALL[0], ALL[2]]],
  ["NUL padding before a record", `${first}\n\0\0\0\0${second}\n${third}\n`, ALL],
  ["NUL padding after one", `${first}\0\0\0\0\n${second}\n${third}\n`, ALL],
  ["a cut-off line that holds a record", `${first}\n{"data":${second},"m\n${third}\n`, [ALL[0], ALL[2]]],
  ["JSON that is not an object", `${first}\n[1]\n${second}\n${third}\n`, ALL],
])("%s costs no other record, and is counted", (_, text, outline) => {
  expect(read("claude", text)).toMatchObject({ outline, damagedLines: 1 });
});

test("a half-written last line is read when it is finished, and is not damage", () => {
  expect(read("claude", CLEAN.slice(0, -20))).toMatchObject({ outline: ALL.slice(0, 2), damagedLines: 0 });
  expect(read("claude", CLEAN.slice(0, -20), CLEAN.slice(-20))).toMatchObject({ outline: ALL, damagedLines: 0 });
});

test("a line of 20 MiB is shown cut, and says so", () => {
  const lines = new ClaudeLines();
  const huge = "\0é".repeat(2.5 * 1024 * 1024);
  const image = { type: "image", source: { media_type: "image/png", data: "AAAA".repeat(3e6) } };
  const { messages } = read(
    "claude",
    jsonl(
      lines.user(`${huge}${huge}`),
      lines.call("c", "Bash", { huge }),
      lines.result("c", [{ type: "text", text: huge }, image]),
    ),
  );
  expect(messages.map(({ kind }) => kind)).toEqual(["text", "tool", "notice"]);
  for (const text of [messages[0].text, messages[1].data.input, messages[1].data.output])
    expect(text).toMatch(/\[Cut: [\d,]+ more characters/);
  for (const message of messages) expect(Buffer.byteLength(JSON.stringify(message))).toBeLessThan(MAX_MESSAGE_BYTES);
});

test("input that is nested too deeply to store is left out, and says so", () => {
  const line = jsonl(new ClaudeLines().call("c", "Bash", { deep: "HERE" })).replace(
    '"HERE"',
    `${"[".repeat(50_000)}${"]".repeat(50_000)}`,
  );
  expect(read("claude", line).messages[0].data.input).toMatch(/Nested too deeply/);
});

function sampleRecords() {
  const lines = new ClaudeLines();
  const usage = { input_tokens: 1, output_tokens: 2, input: 1, output: 2 };
  const image = {
    type: "image",
    source: { media_type: "image/png", data: "AAAA" },
    mimeType: "image/png",
    data: "AAAA",
  };
  const entry = (id, message) => ({ type: "message", id, parentId: null, timestamp: "2026-01-01T00:00:00Z", message });
  return {
    claude: [
      lines.user('東京 😀 }{ \\"'),
      lines.assistant({ type: "thinking", thinking: "hm" }, { id: "r", usage }),
      lines.call("c", "Edit", { file_path: "a", old_string: "b", new_string: "c" }),
      lines.call("t", "TodoWrite", { todos: [{ content: "x", status: "pending" }] }),
      lines.result("c", [image], { is_error: true }, { toolUseResult: { agentId: "a" } }),
      lines.line("system", { subtype: "compact_boundary" }),
      lines.line("attachment", { attachment: { type: "queued_command", prompt: "also" } }),
      lines.user("summary", { isCompactSummary: true }),
      { type: "custom-title", customTitle: "é" },
    ],
    codex: [
      codex.meta("id"),
      codex.said("user", "東京 😀"),
      codex.said("user", "<environment_context></environment_context>"),
      codex.event("user_message", { message: "東京 😀" }),
      codex.item("function_call", { call_id: "c", name: "shell", arguments: '{"command":["ls"]}' }),
      codex.item("function_call_output", { call_id: "c", output: "Exit code: 1" }),
      codex.event("item_completed", {
        item: { type: "FileChange", id: "f", changes: { a: { type: "add", content: "b" } } },
      }),
      codex.event("mcp_tool_call_end", { call_id: "m", invocation: { server: "s" }, result: { Err: "no" } }),
      codex.item("web_search_call", { action: { query: "q" } }),
      codex.said("assistant", "done"),
      codex.tokens(5, 5),
      codex.event("error", { message: "no" }),
    ],
    pi: [
      entry("1", { role: "user", content: [{ type: "text", text: "東京 😀" }, image] }),
      entry("2", {
        role: "assistant",
        usage,
        stopReason: "error",
        content: [{ type: "toolCall", id: "c", name: "write", arguments: { path: "a", content: "b" } }],
      }),
      entry("3", { role: "toolResult", toolCallId: "c", content: [] }),
      entry("4", { role: "bashExecution", command: "ls", output: "a" }),
      { type: "compaction", summary: "s" },
    ],
  };
}

test.each(Object.entries(sampleRecords()))(
  "cutting a file of %s's at any bytes gives the same conversation",
  (agent, records) => {
    const record = fc.constantFrom(...records.map((one) => Buffer.from(JSON.stringify(one))));
    const part = fc.oneof(
      { weight: 6, arbitrary: record },
      fc.tuple(record, fc.nat()).map(([bytes, length]) => bytes.subarray(0, length % bytes.length)),
      fc.constantFrom("\0\0", "\uFEFF", " ", "}", "{}").map((text) => Buffer.from(text)),
    );
    const ending = fc.constantFrom("\n", "\n", "\r\n", "").map((text) => Buffer.from(text));
    const file = fc
      .array(fc.tuple(part, ending), { minLength: 1, maxLength: 25, size: "max" })
      .map((lines) => Buffer.concat(lines.flat()));
    fc.assert(
      fc.property(file, fc.array(fc.nat(), { maxLength: 30 }), (bytes, places) => {
        const whole = read(agent, bytes);
        const cuts = [0, ...places.map((place) => place % (bytes.length + 1)).sort((a, b) => a - b)];
        expect(read(agent, ...cuts.map((cut, index) => bytes.subarray(cut, cuts[index + 1])))).toEqual(whole);
        // After every closing brace, which is where a last line can seem whole.
        const atBraces = bytes.toString("latin1").split(/(?<=})/);
        expect(read(agent, ...atBraces.map((piece) => Buffer.from(piece, "latin1")))).toEqual(whole);
      }),
      { seed: 4, numRuns: 150 },
    );
  },
);

test.each(Object.entries(sampleRecords()))(
  "any field of %s's can be of the wrong type, and the rest is shown",
  (agent, records) => {
    const variantsOf = (value) => [
      ...[null, 7, -1.5, "text", "constructor", true, [], [null], {}, { toString: 1 }],
      ...Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([key, child]) =>
        variantsOf(child).map((variant) => Object.assign(structuredClone(value), { [key]: variant })),
      ),
    ];
    const last = {
      claude: new ClaudeLines().user("end"),
      codex: codex.said("user", "end"),
      pi: { type: "message", message: { role: "user", content: "end" } },
    };
    for (const [index, record] of records.entries()) {
      for (const variant of variantsOf(record)) {
        const { ops, outline } = read(
          agent,
          jsonl(...records.with(index, variant), { type: "unheard-of" }, last[agent]),
        );
        expect(outline.at(-1)).toBe("user: end");
        for (const op of ops) {
          Op.parse(op);
          if (op.type === "message.put") typedContent(op.message);
        }
      }
    }
  },
);
