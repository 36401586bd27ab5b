import type { Mutation } from "../write/mutation.ts";
import type { Quotas } from "./quotas.ts";
import { WEIGHTS } from "./weights.ts";

/** A mutation's `bytes` are UTF-16 units, and leave out its rows' weights. */
const BYTES_PER_UNIT = 4;

/**
 * Submits a mutation that is refused if it adds more than its user has room for. What it adds is known only once it has
 * been applied. So one that is resent, that ends a turn or that deletes is never refused.
 */
export function submitCounted<Result>(
  quotas: Quotas,
  mutation: Mutation<Result>,
  submit: (mutation: Mutation<Result>) => Promise<Result>,
): Promise<Result> {
  const expectedBytes = BYTES_PER_UNIT * (mutation.bytes ?? 0) + WEIGHTS.conversation;
  return quotas.spend(mutation.userId, expectedBytes, (claim) =>
    submit({
      ...mutation,
      apply(changeset) {
        const result = mutation.apply(changeset);
        claim(changeset.growth);
        return result;
      },
    }),
  );
}
