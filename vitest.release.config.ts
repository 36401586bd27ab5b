// Vitest's part of `npm run test:release`.
import { defineConfig } from "vitest/config";
import base from "./vitest.config.ts";

export default defineConfig({
  test: {
    ...base.test,
    include: ["{apps,packages}/*/test/**/*.{install,soak}.ts"],
    testTimeout: 240_000,
    maxWorkers: 1,
  },
});
