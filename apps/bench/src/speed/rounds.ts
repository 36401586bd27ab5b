import type { Settings, SystemName } from "./settings.ts";
import { type Stage, withStage } from "./stage.ts";

export type BySystem<Value> = Map<SystemName, Value>;

interface Workload<Result> {
  prepare(stage: Stage): Promise<unknown>;
  /** Null if there is no use in more rounds of this system. */
  round(stage: Stage, earlier: Result[]): Promise<Result | null>;
}

/** Starts every system, and then lets them take turns, so that a drift in the machine's speed falls on all alike. */
export function inRounds<Result>(settings: Settings, workload: Workload<Result>): Promise<BySystem<Result[]>> {
  const results = new Map<Stage, Result[]>();
  const startRest = async ([name, ...rest]: SystemName[]): Promise<BySystem<Result[]>> => {
    if (name) {
      return withStage(name, settings, async (stage) => {
        await workload.prepare(stage);
        results.set(stage, []);
        return startRest(rest);
      });
    }
    for (let round = 0; round < settings.rounds; round++) {
      for (const [stage, earlier] of results) {
        const result = await workload.round(stage, earlier);
        if (result) earlier.push(result);
      }
    }
    return new Map([...results].map(([stage, rounds]) => [stage.name, rounds]));
  };
  return startRest(settings.systems);
}
