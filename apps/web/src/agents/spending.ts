import type { Turn } from "@rejoin/protocol";

export type Spending = Pick<Turn, "model" | "context" | "cost">;

/** Each as it was last said, which may be in an earlier turn than the latest. Inherited turns had another session. */
export function spendingOf(turns: readonly Turn[]): Spending {
  const latestFirst = turns.filter(({ inherited }) => !inherited).toSorted((a, b) => b.seq - a.seq);
  const last = <Name extends keyof Spending>(name: Name): Spending[Name] | null =>
    latestFirst.find((turn) => turn[name])?.[name] ?? null;
  return { model: last("model"), context: last("context"), cost: last("cost") };
}
