import { fileURLToPath } from "node:url";
import { defineConfig, devices } from "@playwright/test";
import { findChromium, findHeadlessShell, PUBLIC_HOST } from "@rejoin/testing";

const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

// These are run by `release.config.ts`.
export const OWN_PROJECTS = ["real-agents/**", "install/**", "proxied/**", "other-browsers/**"];
export const SLOW_FILES = ["axe.spec.ts", "installed-app.spec.ts", "ordeal.spec.ts", "slow/**"];

export const WHOLE_CHROMIUM = {
  executablePath: findChromium(),
  args: [`--host-resolver-rules=MAP ${PUBLIC_HOST} 127.0.0.1`],
};
export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { ...devices["Pixel 7"], deviceScaleFactor: 1, colorScheme: "dark" };

export default defineConfig({
  testIgnore: [...OWN_PROJECTS, ...SLOW_FILES],
  outputDir: "test-results",
  forbidOnly: true,
  // A test that fails now and then has found a race, in the product or in itself.
  retries: 0,
  workers: 2,
  reporter: [["list"], [fromRoot("packages/testing/src/runners/playwright-skips.ts")]],
  // Generous, because they only bound a failure: every wait is for a cause.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    // The headless shell is Chromium without its windows, and a test takes a third less work in it.
    launchOptions: { ...WHOLE_CHROMIUM, executablePath: findHeadlessShell() ?? WHOLE_CHROMIUM.executablePath },
    permissions: ["clipboard-read", "clipboard-write"],
    // The worker would hide from most tests the faults that they cause. Its own tests allow it.
    serviceWorkers: "block",
    screenshot: "only-on-failure",
  },
  projects: [
    { name: "desktop", grepInvert: /@phone-only/, use: DESKTOP },
    { name: "phone", grep: /@phone/, use: PHONE },
  ],
});
