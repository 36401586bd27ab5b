import { afterAll, beforeAll, expect, test } from "vitest";
import { Engine } from "../src/engine.ts";
import { loadSimulation } from "../src/load.ts";
import { findMutants } from "../src/mutants/index.ts";
import { THEMES, themeOf } from "../src/world/themes.ts";

let engine;
let simulate;
beforeAll(async () => {
  [engine, simulate] = await Promise.all([Engine.start(), loadSimulation()]);
});
afterAll(() => engine.close());

// Seeds take the themes in turn, so this many has each of them.
const SEEDS = Object.keys(THEMES).map((_, index) => index + 1);
const HOSTS_SEED = SEEDS.find((seed) => themeOf(seed) === "hosts");
const traces = new Map();

test.for(SEEDS.map((seed) => [seed, themeOf(seed)]))(
  "seed %i, of the theme %s, keeps every invariant",
  async ([seed]) => {
    const { violation, trace } = await simulate(engine, seed);
    expect(violation).toBeNull();
    traces.set(seed, trace);
  },
);

test("a seed replays exactly, whatever ran before it and in another copy of the code", async () => {
  const traceOf = async (seed) => traces.get(seed) ?? (await simulate(engine, seed)).trace;
  const trace = await traceOf(9);
  expect(await traceOf(10)).not.toEqual(trace);
  expect((await simulate(engine, 9)).trace).toEqual(trace);
  expect((await (await loadSimulation())(engine, 9)).trace).toEqual(trace);
  expect(trace.length).toBeGreaterThan(200);
});

test("so does a seed that has a host", async () => {
  const trace = traces.get(HOSTS_SEED) ?? (await simulate(engine, HOSTS_SEED)).trace;
  expect(trace.some((line) => line.includes("the agent has finished"))).toBe(true);
  expect((await simulate(engine, HOSTS_SEED)).trace).toEqual(trace);
});

test("a broken rule is noticed", async () => {
  const mutant = await loadSimulation(findMutants("fresh-from-zero"));
  expect((await mutant(engine, 1)).violation?.invariant).toBe("right-disposition");
});

async function firstViolation(mutant, theme) {
  let violation = null;
  for (let seed = 1; seed < 200 && !violation; seed++) {
    if (themeOf(seed) === theme) ({ violation } = await mutant(engine, seed));
  }
  return violation;
}

test("so is a broken rule of the outbox", async () => {
  const mutant = await loadSimulation(findMutants("edit-loses-its-place"));
  expect((await firstViolation(mutant, "prompts"))?.invariant).toBe("prompts-as-meant");
});

test("and of hosts", async () => {
  const mutant = await loadSimulation(findMutants("answer-not-passed-on"));
  expect((await firstViolation(mutant, "hosts"))?.invariant).toBe("orders-reach-agent");
});
