import { expect, test } from "vitest";
import { Seam } from "../src/seam.ts";

const TABLE = "Look:\n\n| A | B |\n|---|---|\n| 1 | 2 |";
const PROSE = "A sentence that is a good deal longer than the words that are quoted from";

test.each([
  ["repeats the last words", PROSE, "than the words that are quoted from it.", " it."],
  ["repeats the whole line", PROSE, `${PROSE} it.`, " it."],
  ["goes straight on", PROSE, " it.", " it."],
  ["repeats text that has no spaces", "长".repeat(99), `${"长".repeat(30)}。`, "。"],
  ["reopens a code block", "~~~js\nlet a\n", "~~~js\nlet b\n~~~", "let b\n~~~"],
  ["reopens it by another name", "```js\nlet a", "```javascript\nlet a = 1", " = 1"],
  ["reopens it with no name", "```js\nlet a", "```\nlet a = 1", " = 1"],
  ["reopens the block around an inner fence", "````md\n```\nx", "````md\nx\n```\n````", "\n```\n````"],
  ["opens an inner block", "````md\nx\n", "```js\ny", "```js\ny"],
  ["closes a code block", "```js\nlet a\n", "```\nDone.", "```\nDone."],
  ["closes an outer brace", "```js\nif (a) {\n  if (b) {\n    c();\n  }\n", "}\n```", "}\n```"],
  ["opens another code block", "```js\na\n```\n", "\n```js\nb\n```", "\n```js\nb\n```"],
  ["reopens a table after a row", TABLE, "|A|B|\n| --- | :-: |\n| 3 | 4 |", "\n| 3 | 4 |"],
  ["reopens a table in a row", `${TABLE}\n| 3`, "| A | B |\n|---|---|\n| 3 | 4 |", " | 4 |"],
  ["goes on with a table", `${TABLE}\n`, "| 3 | 4 |\n| 5 | 6 |\n", "| 3 | 4 |\n| 5 | 6 |\n"],
  ["says less than a repetition", PROSE, "A", "A"],
])("a continuation fits when the model %s", (_, before, reply, rest) => {
  for (const pieces of [[reply], [...reply]]) {
    const seam = new Seam([{ id: "m", role: "assistant", kind: "text", text: before }]);
    const events = [...pieces.flatMap((text) => seam.mend({ type: "delta", kind: "text", text })), ...seam.flush()];
    expect(events.map(({ text }) => text).join("")).toBe(rest);
  }
});
