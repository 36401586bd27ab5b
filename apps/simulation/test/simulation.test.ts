import { afterAll, beforeAll, expect, test } from "vitest";
import { Engine } from "../src/engine.ts";
import { loadSimulation } from "../src/load.ts";
import { findMutants } from "../src/mutants/index.ts";

let engine;
let simulate;
beforeAll(async () => {
  [engine, simulate] = await Promise.all([Engine.start(), loadSimulation()]);
});
afterAll(() => engine.close());

test.each([1, 2, 3, 4, 5, 6, 7, 8])("seed %i keeps every invariant", async (seed) => {
  expect((await simulate(engine, seed)).violation).toBeNull();
});

test("a seed replays exactly, whatever ran before it and in another copy of the code", async () => {
  const { trace } = await simulate(engine, 9);
  expect((await simulate(engine, 10)).trace).not.toEqual(trace);
  expect((await simulate(engine, 9)).trace).toEqual(trace);
  expect((await (await loadSimulation())(engine, 9)).trace).toEqual(trace);
  expect(trace.length).toBeGreaterThan(200);
});

test("a broken rule is noticed", async () => {
  const mutant = await loadSimulation(findMutants("fresh-from-zero"));
  expect((await mutant(engine, 1)).violation?.invariant).toBe("right-disposition");
});
