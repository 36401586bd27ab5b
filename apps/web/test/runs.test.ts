import { expect, test } from "vitest";
import { Runs } from "../src/work/runs.ts";
import { describeRun } from "../src/work/steps.ts";
import { asPrinted } from "../src/work/terminal-text.ts";

const message = (id, kind, data = null, status = "complete") => ({ id, kind, data, status, turnId: "t", userId: null });
const call = (id, name, state = "completed", input = {}) => message(id, "tool", { name, state, input, callId: id });
const diff = (id, callId, path) => message(id, "diff", { path, callId });
const rowsOf = (messages) => messages.map((one) => ({ type: "message", key: one.id, message: one, parts: [one] }));
const shown = (rows) => rows.map((row) => (row.type === "run" ? describeRun(row.steps) : row.key));

test("steps fold into one line, but for a failure, and words or a permission end a run", () => {
  const read = (id, file_path) => call(id, "Read", "completed", { file_path });
  const messages = [
    message("thought", "reasoning"),
    ...[read("r1", "a"), read("r2", "b"), read("r3", "a"), message("more", "reasoning")],
    ...[call("bad", "Bash", "failed"), call("e", "Edit"), diff("d1", "e", "a"), diff("d2", "e", "a")],
    message("ask", "permission"),
    call("alone", "Bash"),
    message("words", "text"),
    ...[call("e2", "Edit"), diff("d3", "e2", "b")],
  ];
  expect(shown(new Runs().fold(rowsOf(messages)))).toEqual([
    ...["thought", "Read 2 files, edited 1 file, ran 1 command", "bad"],
    ...["ask", "alone", "words", "d3"],
  ]);
});

test("a run keeps its key as it grows at either end or is cut in two, and once it is opened takes in nothing older", () => {
  const runs = new Runs();
  const [z, a, b, c, d] = ["z", "a", "b", "c", "d"].map((id) => call(id, "Bash"));
  const keysOf = (messages) => runs.fold(rowsOf(messages)).map(({ key }) => key);
  const [key] = keysOf([b, c]);
  const [run] = runs.fold(rowsOf([a, b, c, d]));
  runs.toggle(run);
  expect(keysOf([z, a, b, c, d])).toEqual(["z", key, "a", "b", "c", "d"]);
  const cut = keysOf([a, b, message("words", "text"), c, d]);
  expect([cut[0], new Set(cut).size]).toEqual([key, cut.length]);
});

test("a step that is being read is not folded away, until its run is", () => {
  const runs = new Runs();
  const rows = rowsOf([call("a", "Bash"), call("b", "Bash")]);
  runs.keep("a");
  const [run, kept] = runs.fold(rows);
  expect(kept.key).toBe("a");
  runs.toggle(run);
  runs.toggle(run);
  expect(runs.fold(rows)).toHaveLength(1);
});

test("output is what a terminal would have left on its screen", () => {
  const printed = "10%\r\x1b[2K100%\r\n\x1b]8;;https://example.com\x07link\x1b]8;;\x07 \x1b[31mred\x1b[0m\n";
  expect(asPrinted(printed)).toBe("100%\nlink \x1b[31mred\x1b[0m");
  expect(asPrinted("Done: 10%\b\b\b20%")).toBe("Done: 20%");
});

test("an edit that was refused is told as a proposal", () => {
  const refused = [call("e", "Write", "failed"), { ...diff("d", "e", "a"), status: "interrupted" }];
  expect(describeRun(refused)).toBe("Proposed changes to 1 file");
});
