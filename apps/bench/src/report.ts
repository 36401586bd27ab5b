export type Target = { atLeast: number } | { atMost: number } | { under: number };

export interface Figure {
  benchmark: string;
  name: string;
  /** Set where several systems are compared. */
  system?: string;
  value: number;
  unit: string;
  target?: Target;
  isMet?: boolean;
}

/** What `--json` saves. */
export interface Results {
  machine: string;
  figures: Figure[];
}

function judge(value: number, target: Target): { isMet: boolean; wanted: string } {
  if ("under" in target) return { isMet: value < target.under, wanted: `under ${target.under}` };
  if ("atMost" in target) return { isMet: value <= target.atMost, wanted: `at most ${+target.atMost.toFixed(3)}` };
  return { isMet: value >= target.atLeast, wanted: `at least ${target.atLeast}` };
}

/** Prints each figure as it is measured, and counts the targets that are missed. */
export class Report {
  readonly figures: Figure[] = [];
  targets = 0;
  missed = 0;
  #benchmark = "";
  readonly #firstValues = new Map<string, number>();

  begin(benchmark: string): void {
    this.#benchmark = benchmark;
    console.log(`\n${benchmark}`);
  }

  figure(name: string, value: number, unit: string, target?: Target): void {
    this.#add({ name, value, unit, target });
  }

  figureOf(system: string, name: string, value: number, unit: string, target?: Target): void {
    this.#add({ name, system, value, unit, target });
  }

  note(text: string): void {
    console.log(`  Note: ${text}`);
  }

  /** The first time, remembers a figure. After that, gives its ratio to that one. */
  growthOf(name: string, value: number): number | undefined {
    const first = this.#firstValues.get(name);
    if (first === undefined) this.#firstValues.set(name, value);
    return first === undefined ? undefined : value / first;
  }

  #add(figure: Omit<Figure, "benchmark">): void {
    const { name, system, value, unit, target } = figure;
    const verdict = target && judge(value, target);
    this.figures.push({ benchmark: this.#benchmark, ...figure, isMet: verdict?.isMet });
    if (verdict) this.targets++;
    if (verdict?.isMet === false) this.missed++;
    const label = system ? `${name.padEnd(41)} ${system}` : name;
    const line = `  ${label.padEnd(63)}${value.toFixed(value < 20 ? 2 : 0).padStart(9)} ${unit.padEnd(12)}`;
    console.log(verdict ? `${line}${verdict.isMet ? "ok    " : "MISSED"} ${verdict.wanted}` : line.trimEnd());
  }
}
