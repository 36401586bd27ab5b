import { expect, test } from "vitest";
import { locate } from "../src/search/locate.ts";

test("a hit is found across other spaces, and in either spelling of an accent", () => {
  expect(locate("caf\u00e9 au lait", "A cafe\u0301  au\nlait.")).toEqual([2, 16]);
});

test("a long hit of which only the start is shown is given up", () => {
  const path = "packages/transcripts/src/formats/gemini/project-folders.ts";
  expect(locate(path, `${path.slice(0, 50)}…`)).toBeNull();
});
