import type { Reporter, TestModule, TestRunEndReason, Vitest } from "vitest/node";
import { reportSkips } from "./skips.ts";

export default class SkipReporter implements Reporter {
  #vitest: Vitest | undefined;

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
  }

  onTestRunEnd(modules: readonly TestModule[], _errors: unknown, ending: TestRunEndReason): void {
    // A failed hook and a filter by name skip tests too, and neither is silent.
    if (ending !== "passed" || this.#vitest?.config.testNamePattern) return;
    const skipped = modules
      .flatMap(({ children }) => [...children.allTests("skipped")])
      .map((test) => ({ name: test.fullName, result: test.result() }))
      .map(({ name, result }) => ({ name, reason: "note" in result ? result.note : undefined }));
    if (!reportSkips(skipped)) process.exitCode = 1;
  }
}
