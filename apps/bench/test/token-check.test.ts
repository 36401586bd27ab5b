import { expect, test } from "vitest";
import { TokenCheck } from "../src/speed/load/token-check.ts";
import { tokenText } from "../src/speed/load/tokens.ts";

const WRITTEN = 5;

/** Each inner list arrives as one piece of text. */
function deliver(pieces, conversation = 7) {
  const check = new TokenCheck(7);
  for (const piece of pieces) check.receive(piece.map((index) => tokenText(conversation, index)).join(""));
  check.assertHolds(WRITTEN);
}

test("accepts every token once and in order, however they are merged", () => {
  expect(() => deliver([[0], [1, 2, 3], [], [4]])).not.toThrow();
});

test.each([
  ["a lost token", [0, 1, 3, 4], /token 2 should be/],
  ["a lost last token", [0, 1, 2, 3], /5 tokens were written, and 4 came/],
  ["a repeated token", [0, 1, 1, 2, 3, 4], /token 2 should be/],
  ["a repeated last token", [0, 1, 2, 3, 4, 4], /token 5 should be/],
  ["swapped tokens", [0, 2, 1, 3, 4], /token 1 should be/],
])("catches %s, singly or merged", (_fault, indexes, message) => {
  expect(() => deliver(indexes.map((index) => [index]))).toThrow(message);
  expect(() => deliver([indexes])).toThrow(message);
});

test("catches another conversation's tokens", () => {
  expect(() => deliver([[0, 1, 2, 3, 4]], 8)).toThrow(/token 0 should be/);
});
