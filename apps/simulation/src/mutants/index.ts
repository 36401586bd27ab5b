import { BARRIER_MUTANTS } from "./barrier.ts";
import { CONTINUATION_MUTANTS } from "./continuations.ts";
import { GRANT_MUTANTS } from "./grants.ts";
import type { Mutant } from "./mutant.ts";

export const MUTANTS = [...GRANT_MUTANTS, ...BARRIER_MUTANTS, ...CONTINUATION_MUTANTS];

/** Those whose name or rule has the text in it. Commas separate several texts. */
export function findMutants(texts: string): Mutant[] {
  const found = MUTANTS.filter(({ rule, name }) => texts.split(",").some((text) => `${rule} ${name}`.includes(text)));
  if (found.length === 0) throw new Error(`No mutant is named "${texts}".`);
  return found;
}
