import { median } from "../measure.ts";
import type { Report, Target } from "../report.ts";
import type { BySystem } from "./rounds.ts";
import type { SystemName } from "./settings.ts";

interface Measure<Result> {
  name: string;
  unit: string;
  of(result: Result): number;
  /** It applies to each subject's figure. With a `peer`, it applies to the ratio to that peer's, if the peer ran. */
  target?: Target;
  peer?: SystemName;
  /** The systems that the target applies to. By default that is `rejoin`. */
  subjects?: SystemName[];
}

/** Reports each system's median of one measure. */
export function compare<Result>(report: Report, results: BySystem<Result[]>, measure: Measure<Result>): void {
  const { name, unit, of, target, peer, subjects = ["rejoin"] } = measure;
  const medians = new Map([...results].map(([system, rounds]) => [system, median(rounds.map(of))]));
  for (const [system, value] of medians) {
    report.figureOf(system, name, value, unit, subjects.includes(system) && !peer ? target : undefined);
  }
  for (const subject of subjects) {
    const [ours, theirs] = [medians.get(subject), peer && medians.get(peer)];
    if (ours === undefined || theirs === undefined) continue;
    // A peer that managed nothing was not measured, so it is no win.
    report.figure(`${name}, ${subject} to ${peer}`, ours / (theirs || Number.NaN), "times", target);
  }
}
