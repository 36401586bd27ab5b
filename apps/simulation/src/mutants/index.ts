import { BARRIER_MUTANTS } from "./barrier.ts";
import { CONTINUATION_MUTANTS } from "./continuations.ts";
import { GRANT_MUTANTS } from "./grants.ts";
import { HOST_MUTANTS } from "./hosts.ts";
import type { Mutant } from "./mutant.ts";
import { OUTBOX_MUTANTS } from "./outbox.ts";
import { RETURNING_MUTANTS } from "./returning.ts";

export const MUTANTS = [
  ...GRANT_MUTANTS,
  ...BARRIER_MUTANTS,
  ...CONTINUATION_MUTANTS,
  ...RETURNING_MUTANTS,
  ...OUTBOX_MUTANTS,
  ...HOST_MUTANTS,
];

/** Those whose name or rule has the text in it. Commas separate several texts. */
export function findMutants(texts: string): Mutant[] {
  return MUTANTS.filter(({ rule, name }) => texts.split(",").some((text) => `${rule} ${name}`.includes(text)));
}
