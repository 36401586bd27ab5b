import type { FullConfig, FullResult, Reporter, Suite } from "@playwright/test/reporter";
import { reportSkips } from "./skips.ts";

export default class SkipReporter implements Reporter {
  #suite: Suite | undefined;

  onBegin(_config: FullConfig, suite: Suite): void {
    this.#suite = suite;
  }

  async onEnd({ status }: FullResult): Promise<Pick<FullResult, "status">> {
    const skipped = (this.#suite?.allTests() ?? [])
      .filter(({ expectedStatus }) => expectedStatus === "skipped")
      .map((test) => ({
        name: test.titlePath().filter(Boolean).join(" > "),
        reason: test.annotations.find(({ type }) => type === "skip")?.description,
      }));
    return { status: reportSkips(skipped) ? status : "failed" };
  }
}
