import { defineConfig } from "@playwright/test";
import base from "../playwright.config.ts";

export default defineConfig({
  ...base,
  testIgnore: [],
  outputDir: "../test-results",
  workers: 1,
  projects: ["tarball", "git"].map((name) => ({ ...base.projects[0], name })),
});
