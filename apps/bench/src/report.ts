type Target = { atLeast: number } | { under: number };

/** Prints each figure as it is measured, and counts the targets that are missed. */
export class Report {
  targets = 0;
  missed = 0;
  readonly #figures = new Map<string, number>();

  figure(name: string, value: number, unit: string, target?: Target): void {
    const line = `  ${name.padEnd(58)}${value.toFixed(value < 20 ? 2 : 0).padStart(9)} ${unit.padEnd(12)}`;
    if (!target) {
      console.log(line.trimEnd());
      return;
    }
    const isMet = "under" in target ? value < target.under : value >= target.atLeast;
    this.targets++;
    if (!isMet) this.missed++;
    console.log(
      `${line}${isMet ? "ok    " : "MISSED"} ${"under" in target ? `under ${target.under}` : `at least ${target.atLeast}`}`,
    );
  }

  /** The first time, remembers a figure. After that, gives its ratio to that one. */
  growthOf(name: string, value: number): number | undefined {
    const first = this.#figures.get(name);
    if (first === undefined) this.#figures.set(name, value);
    return first === undefined ? undefined : value / first;
  }
}
