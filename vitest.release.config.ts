// Vitest's part of `npm run test:release`.
import { defineConfig } from "vitest/config";
import base from "./vitest.config.ts";

export default defineConfig({
  test: {
    ...base.test,
    include: ["{apps,packages}/*/test/**/*.{install,soak}.ts", "apps/server/test/edges/*.test.ts"],
    env: { REJOIN_TEST_RUNS: process.env.REJOIN_TEST_RUNS ?? "1" },
    testTimeout: 240_000,
    maxWorkers: 2,
  },
});
