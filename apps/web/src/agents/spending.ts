import type { Turn } from "@rejoin/protocol";

export type Spending = Pick<Turn, "model" | "context" | "cost">;

/** Takes each figure from the latest turn that reported it. Inherited turns do not count, since they had another session. */
export function spendingOf(turns: readonly Turn[]): Spending {
  const latestFirst = turns.filter(({ inherited }) => !inherited).toSorted((a, b) => b.seq - a.seq);
  const last = <Name extends keyof Spending>(name: Name): Spending[Name] | null =>
    latestFirst.find((turn) => turn[name])?.[name] ?? null;
  return { model: last("model"), context: last("context"), cost: last("cost") };
}
