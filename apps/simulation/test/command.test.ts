import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { fromRoot } from "../src/edit.ts";

test.each([
  ["--seeds 0", "It must be at least 1."],
  ["--mutants no-such", 'No mutant is named "no-such".'],
])("%s is refused in one line", (args, reason) => {
  const main = fromRoot("apps/simulation/src/main.ts");
  const { status, stderr } = spawnSync(process.execPath, ["--import", "tsx", main, ...args.split(" ")]);
  expect(status).toBe(1);
  expect(`${stderr}`.trim().split("\n")).toEqual([expect.stringContaining(reason)]);
});
