import { expect, test } from "vitest";
import { Seam } from "../src/model/seam.ts";

const TABLE = "Look:\n\n| A | B |\n|---|---|\n| 1 | 2 |";
const PROSE = "A sentence that is a good deal longer than the words that are quoted from";

test.each([
  ["repeats the last words", PROSE, "than the words that are quoted from it.", " it."],
  ["repeats the whole line", PROSE, `${PROSE} it.`, " it."],
  ["goes straight on", PROSE, " it.", " it."],
  ["repeats text that has no spaces", "长".repeat(99), `${"长".repeat(30)}。`, "。"],
  ["reopens a code block", "~~~js\nlet a\n", "~~~js\nlet b\n~~~", "let b\n~~~"],
  ["reopens the block around an inner fence", "````md\n```\nx", "````md\nx\n```\n````", "\n```\n````"],
  ["closes a bare code block", "```\nlet a\n", "```\nDone.", "```\nDone."],
  ["opens another code block", "```js\na\n```\n", "\n```js\nb\n```", "\n```js\nb\n```"],
  ["reopens a table after a row", TABLE, "| A | B |\n|---|---|\n| 3 | 4 |", "\n| 3 | 4 |"],
  ["reopens a table in a row", `${TABLE}\n| 3`, "| A | B |\n|---|---|\n| 3 | 4 |", " | 4 |"],
  ["says less than a repetition", PROSE, "A", "A"],
])("a continuation fits when the model %s", (_, before, reply, rest) => {
  for (const pieces of [[reply], [...reply]]) {
    const seam = new Seam([{ id: "m", kind: "text", text: before }]);
    const events = [...pieces.map((piece) => seam.push(piece)), seam.flush()];
    expect(events.map(({ text }) => text).join("")).toBe(rest);
  }
});
