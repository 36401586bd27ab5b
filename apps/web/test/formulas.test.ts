import { expect, test } from "vitest";
import { parseBlocks } from "../src/markdown/blocks.ts";

const within = ({ type, text, isDisplayed, tokens = [] }) =>
  type === "formula" ? [isDisplayed ? [text] : text] : tokens.flatMap(within);
const formulasIn = (text) => parseBlocks(text).blocks.flatMap(within);

test.each([
  "$5 and $10",
  "From $5-$10, or $5/$10",
  "US$5 and CA$7",
  "$HOME/$USER and $PATH:$HOME",
  "echo $(date) $(whoami) $1$2",
  "`$x$` and $5 (or `$x`)",
  "\\$x\\$",
  "See \\[1\\] and \\[a note\\]",
  "$$ and $$$ restaurants",
  "dear ($$) or very ($$)",
  "Use $$ for the pid and $$ again",
  "价格是$5，优惠后$ 3",
])("%s is text", (text) => {
  expect(formulasIn(text)).toEqual([]);
});

test.each([
  ["$x$, $a_1$ and **$b_2$**", ["x", "a_1", "b_2"]],
  ["It costs $5, and $2^n$ is more", ["2^n"]],
  ["\\(e^{i\\pi}\\)", ["e^{i\\pi}"]],
  ["\\[ O(n) \\] and so $$ x^2 $$", [["O(n)"], ["x^2"]]],
  ["$$\na\n- b\n=\nc\n$$", [["a\n- b\n=\nc"]]],
  ["So:\n\\[\nx^2\n\\]\nand $$y$$.", [["x^2"], ["y"]]],
])("%j has formulas", (text, formulas) => {
  expect(formulasIn(text)).toEqual(formulas);
});
