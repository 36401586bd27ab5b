import { randomUUID } from "node:crypto";
import { ClaudeLines, codexLines as codex, geminiLines, jsonl } from "@rejoin/testing";
import { describe, expect, test } from "vitest";
import { FORMATS, TranscriptReader } from "../src/index.ts";

const json = JSON.stringify;
const textOf = (lines) => lines.map((line) => `${typeof line === "string" ? line : json(line)}\n`).join("");

/** Read whole, and again in pieces with a restart after each, which must agree. */
function problemsIn(agent, lines) {
  const text = typeof lines === "string" ? lines : textOf(lines);
  const [whole, pieced] = [[text], text.length > 1e5 ? [text] : text.split(/(?<=})(?=[\n{\0])/)].map((pieces) => {
    let reader = new TranscriptReader(FORMATS[agent]);
    for (const piece of pieces) {
      reader = new TranscriptReader(FORMATS[agent], { saved: reader.save() });
      Array.from(reader.push(Buffer.from(piece)));
    }
    return reader.problems;
  });
  expect(pieced).toEqual(whole);
  return whole;
}
const placesIn = (agent, lines) => problemsIn(agent, lines).map(({ kind, line }) => `${kind} ${line}`);

/** A prompt and a reply for each turn, `gap` seconds apart, with a context that grows. */
function claudeTurns(turns = 6, gap = 60) {
  const lines = new ClaudeLines();
  return Array.from({ length: turns * 2 }, (_, index) => {
    const at = { timestamp: new Date(Date.UTC(2026, 0, 1) + index * gap * 1000).toISOString() };
    return index % 2 ? lines.assistant("ok", { usage: { input_tokens: 100 * index } }, at) : lines.user("go", at);
  });
}
const changed = (lines, index, fields) => lines.with(index, { ...lines[index], ...fields });
const orphaned = (lines, index) => changed(lines, index, { parentUuid: randomUUID() });
const childOf = (parent, like, fields) => ({
  ...like,
  uuid: randomUUID(),
  parentUuid: parent?.uuid ?? null,
  ...fields,
});

describe("Claude Code", () => {
  const lines = claudeTurns();
  const image = { type: "image", source: { type: "base64", data: "A".repeat(5 * 1024 * 1024 + 4) } };
  const withImage = changed(lines, 4, { message: { content: [{ type: "tool_result", content: [image] }] } });

  test("says how many turns a broken link costs", () => {
    const detail =
      "Claude Code would forget the 3 turns before line 7, because the link back from that line is broken.";
    expect(problemsIn("claude", orphaned(lines, 6))).toEqual([{ kind: "link", line: 7, detail }]);
  });

  test.each([
    ["two missing parents", orphaned(orphaned(lines, 6), 9), ["link 7", "link 10"]],
    ["a prompt whose parent is wrongly null", changed(lines, 6, { parentUuid: null }), ["link 7"]],
    ["a reply whose parent is null", changed(claudeTurns(6, 1), 11, { parentUuid: null }), ["link 12"]],
    ["a line that is its own parent", changed(lines, 6, { parentUuid: lines[6].uuid }), ["link 7"]],
    ["a loop", changed(lines, 6, { parentUuid: lines[9].uuid }), ["link 7"]],
    ["a line that was cut off", lines.with(5, json(lines[5]).slice(0, 80)), ["link 7"]],
    ["NULs before a record", lines.with(5, `\0\0${json(lines[5])}`), ["glued 6"]],
    ["a lost newline", lines.toSpliced(4, 2, json(lines[4]) + json(lines[5])), ["glued 5"]],
    ["an orphan behind NULs", lines.with(6, `\0${json(orphaned(lines, 6)[6])}`), ["link 7", "glued 7"]],
    ["a rewind to below the break", [...orphaned(lines, 6), childOf(lines[7], lines[10])], ["link 7"]],
    ["an image that is too large", withImage, ["image 5"]],
  ])("finds %s", (_, damaged, places) => expect(placesIn("claude", damaged)).toEqual(places));

  const boundary = childOf(null, lines[10], { type: "system", subtype: "compact_boundary", message: undefined });
  const summary = childOf(boundary, lines[10], { isCompactSummary: true });
  const firstAgain = childOf(null, lines[10]);
  test.each([
    ["a gap that it bridges", orphaned(claudeTurns(6, 4), 6)],
    ["a file that begins with an orphan", lines.slice(4)],
    ["a parent that comes after its child", lines.toSpliced(5, 2, lines[6], lines[5])],
    ["a rewind", [...lines, childOf(lines[3], lines[10])]],
    ["a rewind to the first prompt", [...lines, firstAgain, childOf(firstAgain, lines[1])]],
    ["a rewind to the first prompt, not yet answered", [...lines, firstAgain]],
    ["a break on an abandoned branch", [...orphaned(lines, 6), childOf(lines[3], lines[10])]],
    [
      "a break below a checkpoint",
      [...orphaned(lines, 6), { type: "last-prompt", explicit: true, leafUuid: lines[3].uuid }],
    ],
    ["a break before a compaction", [...orphaned(lines, 6), boundary, summary]],
    ["a subagent's lines", [...lines, childOf(null, lines[11], { isSidechain: true })]],
    [
      "a stray line that nothing follows",
      [...lines, childOf({ uuid: "gone" }, boundary, { subtype: "informational" })],
    ],
    ["a byte-order mark", `\uFEFF${textOf(lines)}`],
    ["NULs after a record, or on their own", lines.toSpliced(5, 1, `${json(lines[5])}\0\0`, "\0\0")],
    ["a write that was made again", lines.toSpliced(5, 0, `{"ty${json(lines[5])}`)],
    ["a repeated line", lines.toSpliced(5, 0, lines[5])],
    ["a line that is still being written", textOf(lines).slice(0, -40)],
    ["an image that it has failed on", [...withImage, childOf(lines[11], lines[11], { isApiErrorMessage: true })]],
  ])("leaves alone %s", (_, sound) => expect(placesIn("claude", sound)).toEqual([]));

  test("counts from a compaction, whose summary would be lost too", () => {
    const [problem] = problemsIn("claude", [...lines, boundary, summary, childOf({ uuid: "gone" }, lines[0])]);
    expect(problem.detail).toContain("would forget its summary of earlier turns before line 15");
  });

  test("keeps track of a bounded number", () => {
    const reader = new TranscriptReader(FORMATS.claude);
    Array.from(reader.push(Buffer.from(jsonl(...claudeTurns(150).map((line) => childOf(childOf(null, {}), line))))));
    expect(reader.problems).toHaveLength(100);
  });

  test("judges the current file alone, with the lines that an overwritten one had too", () => {
    const reader = new TranscriptReader(FORMATS.claude);
    const read = (role, records) => {
      reader.beginFile(role);
      Array.from(reader.push(Buffer.from(jsonl(...records))));
      return reader.problems.map(({ line }) => line);
    };
    read("overwritten", orphaned(lines, 4));
    expect(read("current", orphaned(lines, 8))).toEqual([9]);
    expect(read("current", lines)).toEqual([]);
  });
});

describe("Codex", () => {
  const said = (id, text = "go") =>
    codex.item("message", { id, role: "user", content: [{ type: "input_text", text }] });
  const started = codex.event("task_started");
  const lines = [codex.meta("id"), started, said("a"), started, said("b")];
  const glued = lines.with(4, `{"timest${json(lines[4])}`);

  test.each([
    ["a byte-order mark", `\uFEFF${textOf(lines)}`, ["header 1"]],
    ["a line of NULs above the header", ["\0\0", ...lines], ["header 1"]],
    ["a header that was cut off", lines.with(0, json(lines[0]).slice(0, -1)), ["header 1"]],
    ["no header", lines.slice(1), ["header 1"]],
    ["a partial line before a record", glued, ["glued 5"]],
    ["NULs after a record", lines.with(2, `${json(lines[2])}\0`), ["glued 3"]],
    ["half of a character", lines.with(2, said("a", "\ud83d")), ["text 3"]],
    ["a repeated line", [...lines, lines[4]], ["repeat 6"]],
  ])("finds %s", (_, damaged, places) => expect(placesIn("codex", damaged)).toEqual(places));

  test.each([
    ["a blank first line", ["", ...lines]],
    ["the layout with no envelopes", [{ id: "id", timestamp: "2025-01-01T00:00:00Z" }, { type: "message" }]],
    ["a partial line, and then the whole", lines.toSpliced(4, 0, json(lines[4]).slice(0, 30))],
    ["a write that was made again", [...glued, lines[4]]],
    ["a count of tokens behind NULs", [...lines, `\0${json(codex.tokens(1, 1))}`]],
    [
      "a whole character, and words about half",
      [...lines, json(said("c", "X \\ud83d")).replace("X", "\\ud83d\\ude00")],
    ],
    ["the same words said twice", [...lines, said("c"), codex.said("user", "go"), codex.said("user", "go")]],
    ["damage in a turn that was rolled back", [...glued, codex.event("thread_rolled_back", { num_turns: 1 })]],
    ["damage before a compaction", [...glued, codex.line("compacted", { message: "" })]],
  ])("leaves alone %s", (_, sound) => expect(placesIn("codex", sound)).toEqual([]));
});

describe("pi", () => {
  const timestamp = "2026-01-01T00:00:00Z";
  const entry = (id, parentId, role) => ({ type: "message", id, parentId, timestamp, message: { role, content: "x" } });
  const header = { type: "session", version: 3, id: "s", timestamp };
  const lines = [header, entry("1", null, "user"), entry("2", "1", "assistant"), entry("3", "2", "user")];

  test.each([
    ["a missing parent, however close in time", changed(lines, 3, { parentId: "0" }), ["link 4"]],
    ["NULs after an entry", lines.with(2, `${json(lines[2])}\0`), ["glued 3"]],
    ["no header", lines.slice(1), ["header 1"]],
    ["nothing in a return to the first prompt", [...lines, entry("4", null, "user"), entry("5", "4", "assistant")], []],
    ["nothing in a line of NULs above the header", ["\0", ...lines], []],
  ])("finds %s", (_, given, places) => expect(placesIn("pi", given)).toEqual(places));
});

describe("Gemini CLI", () => {
  const { metadata, message, chat } = geminiLines;
  const set = (...messages) => ({ $set: { messages: [message("user", "<session_context>"), ...messages] } });
  const [before, after] = [chat("one", "two"), chat("three")];
  const summary = message("user", "<state_snapshot>So far</state_snapshot>");

  test.each([
    ["an emptied history", [...before, set(), ...after], ["wipe 6"]],
    ["a later list that would empty it again", [...before, set(), ...after, set(...after)], ["wipe 6", "wipe 9"]],
    ["one that was listed whole before", [set(...before), set()], ["wipe 3"]],
    ["a wipe after an earlier rewind", [...before, { $rewindTo: before[2].id }, ...after, set()], ["wipe 9"]],
    ["a start", [set(), set(), ...before, set(...before)], []],
    ["a first prompt that failed", [before[0], set(), ...after], []],
    ["a rewind to the first prompt", [...before, { $rewindTo: before[0].id }, set(), set()], []],
    ["a history that is put back", [...before, set(), set(...before), ...after], []],
    ["a compaction", [...before, set(), ...after, set(summary)], []],
    ["a compaction in lines", [...before, set(), ...after, summary], []],
  ])("%s", (_, lines, places) => {
    expect(placesIn("gemini", [metadata("id"), ...lines])).toEqual(places);
  });
});
