import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { applyEdits } from "../src/edit.ts";
import { findMutants, MUTANTS } from "../src/mutants/index.ts";
import { SMALL_LIMITS } from "../src/small-limits.ts";

test.each(MUTANTS)("$name still applies, and can be asked for by name", (mutant) => {
  for (const source of applyEdits([...SMALL_LIMITS, mutant]).values()) transformSync(source, { loader: "ts" });
  expect(findMutants(mutant.name)).toEqual([mutant]);
});

test("an edit that fits no place, or several, is refused", () => {
  const edit = { file: "packages/client/src/barrier.ts", replace: "" };
  expect(() => applyEdits([{ ...edit, find: "not in the file" }])).toThrow("0 places");
  expect(() => applyEdits([{ ...edit, find: "return" }])).toThrow("places");
});
