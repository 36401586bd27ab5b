import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { escapeText } from "../src/exact-text.ts";
import { termsOf } from "../src/search/terms.ts";

test("a long text is indexed with no word cut in two, and other work goes on meanwhile", async () => {
  const words = Array.from({ length: 20_000 }, (_, n) => `${1_000_000 + n}`);
  const indexing = termsOf(words.join(" "));
  expect(await Promise.race([indexing, setImmediate("other work")])).toBe("other work");
  expect((await indexing).split(" ")).toEqual(words);
});

test.for(["\0", "\uFEFF", "\uFFFF", "\uD83D", "😀"])("%j is stored in a long text as in a short one", (unit) => {
  const long = "x".repeat(2000);
  expect(escapeText(long + unit)).toBe(long + escapeText(unit));
});
