// The browser's part of `npm run test:release`.
import { defineConfig } from "@playwright/test";
import base, { DESKTOP, OWN_PROJECTS, PHONE, SLOW_FILES, WHOLE_CHROMIUM } from "./playwright.config.ts";

const inWholeChromium = { ...DESKTOP, launchOptions: WHOLE_CHROMIUM };

export default defineConfig({
  ...base,
  testIgnore: [],
  projects: [
    { name: "tarball", testMatch: "install/installed.spec.ts", use: inWholeChromium },
    { name: "git", testMatch: "install/installed.spec.ts", use: inWholeChromium },
    { name: "libraries", testMatch: "install/{example-app,libraries}.spec.ts", use: inWholeChromium },
    { name: "ai-sdk-6", testMatch: "install/example-app.spec.ts", use: { ...inWholeChromium, aiSdk: 6 } },
    { name: "agents", testDir: "real-agents", timeout: 300_000, expect: { timeout: 90_000 }, use: inWholeChromium },
    {
      name: "proxied",
      testIgnore: "other-browsers/**",
      testMatch: [
        "proxied/*.spec.ts",
        "recovery.spec.ts",
        "page-recovery.spec.ts",
        "panel-recovery.spec.ts",
        "outbox.spec.ts",
      ],
      grepInvert: /@phone-only/,
      use: { ...DESKTOP, isProxied: true },
    },
    ...["webkit", "firefox"].map((name) => ({ name, testDir: "other-browsers" })),
    // Between them, all that `npm test` leaves out at each size.
    { name: "desktop", testMatch: SLOW_FILES, use: inWholeChromium },
    { name: "phone", testIgnore: OWN_PROJECTS, grepInvert: /@phone/, use: PHONE },
  ],
});
