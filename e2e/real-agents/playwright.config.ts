import { defineConfig } from "@playwright/test";
import base from "../playwright.config.ts";

export default defineConfig({
  ...base,
  testIgnore: [],
  outputDir: "../test-results",
  timeout: 300_000,
  expect: { timeout: 90_000 },
  projects: base.projects.slice(0, 1),
});
