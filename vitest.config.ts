import { defineConfig } from "vitest/config";

const RUNNERS = "./packages/testing/src/runners";

export default defineConfig({
  test: {
    include: ["{apps,packages}/*/{src,test}/**/*.test.ts"],
    globalSetup: `${RUNNERS}/vitest-global-setup.ts`,
    setupFiles: `${RUNNERS}/vitest-setup.ts`,
    reporters: ["default", `${RUNNERS}/vitest-skips.ts`],
    // Generous, because they only bound a failure: every wait is for a cause.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    // One more than CI has cores, since tests also wait.
    maxWorkers: 3,
    // Loading the code afresh for each file would take a tenth of the run, so files share a process and its modules.
    isolate: false,
    restoreMocks: true,
    // As in the product, and before the first PGlite of a process has been compiled.
    execArgv: ["--wasm-tiering-budget=30000000"],
  },
});
