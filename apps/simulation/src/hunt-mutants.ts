import type { Engine } from "./engine.ts";
import { loadSimulation, type Simulate } from "./load.ts";
import type { Mutant } from "./mutants/mutant.ts";
import { themeOf } from "./world/themes.ts";

/** Reports what catches each mutant, and says whether all were caught. */
export async function huntMutants(engine: Engine, mutants: Mutant[], seeds: number[]): Promise<boolean> {
  const original = await loadSimulation();
  const verdicts = new Map<number, boolean>();
  // A seed that fails anyway proves nothing about a mutant.
  const originalPasses = async (seed: number): Promise<boolean> => {
    const passes = verdicts.get(seed) ?? !(await original(engine, seed)).violation;
    verdicts.set(seed, passes);
    return passes;
  };
  const hunt = async (simulate: Simulate, { theme }: Mutant): Promise<{ caught: boolean; report: string }> => {
    const isLikely = (seed: number): number => Number(themeOf(seed) === theme);
    for (const seed of seeds.toSorted((one, other) => isLikely(other) - isLikely(one))) {
      const { violation } = await simulate(engine, seed);
      if (violation && (await originalPasses(seed))) {
        // A mutant that merely crashes shows that the edit is wrong, and not that the rule is checked.
        if (violation.invariant === "nothing-throws") return { caught: false, report: `CRASHES: ${violation.detail}` };
        return { caught: true, report: `seed ${`${seed}`.padEnd(4)} ${violation.invariant}` };
      }
    }
    return { caught: false, report: `SURVIVES ${seeds.length} seeds` };
  };

  let caughtCount = 0;
  for (const mutant of mutants) {
    const { caught, report } = await loadSimulation([mutant]).then(
      (simulate) => hunt(simulate, mutant),
      (error: Error) => ({ caught: false, report: `NO LONGER APPLIES: ${error.message}` }),
    );
    if (caught) caughtCount++;
    console.log(`${mutant.rule.padEnd(26)} ${mutant.name.padEnd(36)} ${report}`);
  }
  console.log(`${caughtCount} of ${mutants.length} mutants were caught.`);
  return caughtCount === mutants.length;
}
