import { InvalidArgumentError, Option, program } from "commander";
import { Engine } from "./engine.ts";
import { huntMutants } from "./hunt-mutants.ts";
import { loadSimulation } from "./load.ts";
import { findMutants } from "./mutants/index.ts";
import { THEMES, type ThemeName, themeOf } from "./world/themes.ts";

interface Options {
  seeds?: number;
  from: number;
  seed?: number;
  theme?: ThemeName;
  mutants?: true | string;
}

const DEFAULT_SEEDS = 100;
const DEFAULT_SEEDS_PER_MUTANT = 1500;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

function count(text: string): number {
  if (wholeNumber(text) === 0) throw new InvalidArgumentError("It must be at least 1.");
  return Number(text);
}

function mutantName(text: string): string {
  if (findMutants(text).length === 0) throw new InvalidArgumentError(`No mutant is named "${text}".`);
  return text;
}

async function replay(engine: Engine, seed: number, mutant: string | undefined): Promise<boolean> {
  const simulate = await loadSimulation(mutant === undefined ? [] : findMutants(mutant).slice(0, 1));
  const { trace, violation } = await simulate(engine, seed);
  console.log(trace.join("\n"));
  return !violation;
}

async function runSeeds(engine: Engine, seeds: number[]): Promise<boolean> {
  const simulate = await loadSimulation();
  const began = performance.now();
  let [failures, allEvents] = [0, 0];
  for (const seed of seeds) {
    const { violation, events } = await simulate(engine, seed);
    allEvents += events;
    if (!violation) continue;
    failures++;
    console.log(`Seed ${seed} breaks ${violation.invariant}: ${violation.detail}`);
  }
  const seconds = ((performance.now() - began) / 1000 / seeds.length).toFixed(2);
  console.log(`${seeds.length - failures} of ${seeds.length} seeds passed: ${allEvents} events, ${seconds} s a seed.`);
  return failures === 0;
}

function run(engine: Engine, { seeds, from, seed, theme, mutants }: Options): Promise<boolean> {
  const name = typeof mutants === "string" ? mutants : undefined;
  const range = (length: number): number[] => {
    const chosen: number[] = [];
    for (let next = from; chosen.length < length; next++) if (!theme || themeOf(next) === theme) chosen.push(next);
    return chosen;
  };
  if (seed !== undefined) return replay(engine, seed, name);
  if (mutants) return huntMutants(engine, findMutants(name ?? ""), range(seeds ?? DEFAULT_SEEDS_PER_MUTANT));
  return runSeeds(engine, range(seeds ?? DEFAULT_SEEDS));
}

const options = program
  .name("npm run simulate --")
  .option(
    "--seeds <count>",
    `how many to run (${DEFAULT_SEEDS}), or to try on each mutant (${DEFAULT_SEEDS_PER_MUTANT})`,
    count,
  )
  .option("--from <seed>", "the first of them", wholeNumber, 1)
  .addOption(new Option("--theme <name>", "take only the seeds of this theme").choices(Object.keys(THEMES)))
  .option("--seed <seed>", "replay one, and print its trace", wholeNumber)
  .option(
    "--mutants [name]",
    "break each rule, or those whose name has this in it, and expect a seed to notice",
    mutantName,
  )
  .parse()
  .opts<Options>();

const engine = await Engine.start();
const passed = await run(engine, options).finally(() => engine.close());
process.exitCode = passed ? 0 : 1;
