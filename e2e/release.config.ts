// The browser's part of `npm run test:release`, which runs one project at a time.
import { defineConfig } from "@playwright/test";
import base, { DESKTOP, PHONE, WHOLE_CHROMIUM } from "./playwright.config.ts";

export default defineConfig({
  ...base,
  testIgnore: [],
  use: { ...base.use, ...DESKTOP, launchOptions: WHOLE_CHROMIUM },
  projects: [
    { name: "tarball", testMatch: "install/installed.spec.ts" },
    { name: "git", testMatch: "install/installed.spec.ts" },
    { name: "libraries", testMatch: "install/libraries.spec.ts" },
    { name: "agents", testDir: "real-agents", timeout: 300_000, expect: { timeout: 90_000 } },
    // What `npm test` runs only at a desktop's size.
    { name: "phone", testIgnore: base.testIgnore, grepInvert: /@phone/, use: PHONE },
  ],
});
