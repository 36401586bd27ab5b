import { expect, test } from "vitest";
import { locate } from "../src/search/locate.ts";

test("a hit is found across other spaces, and in either spelling of an accent", () => {
  expect(locate("caf\u00e9 au lait", "A cafe\u0301  au\nlait.")).toEqual([2, 16]);
});

test("a long hit of which only the start is shown is given up", () => {
  const path = "packages/transcripts/src/formats/gemini/project-folders.ts";
  expect(locate(path, `${path.slice(0, 50)}…`)).toBeNull();
});

test("a hit is given up in a text that has many escapes", () => {
  expect(locate(`${"n".repeat(30)}z`, "\\n".repeat(40))).toBeNull();
});

test.each([
  ["JSON's escapes", "one\ntwo", String.raw`{"a":"one\n\ttwo"}`, String.raw`one\n\ttwo`],
  ["a terminal's colours", "1 failed", "\x1b[31m1\x1b[0m failed", "1\x1b[0m failed"],
  [
    "a backslash that escapes nothing",
    String.raw`**C:\new** folder`,
    String.raw`in C:\new folder`,
    String.raw`C:\new folder`,
  ],
  ["a word that only holds it", "log", "catalogue, log.", "log"],
])("a hit is found past %s", (_, hit, shown, marked) => {
  const start = shown.lastIndexOf(marked);
  expect(locate(hit, shown)).toEqual([start, start + marked.length]);
});

test("a hit of signs alone is found as it is written", () => {
  expect([locate("=>", "a => b"), locate("=>", "a = b")]).toEqual([[2, 4], null]);
});
