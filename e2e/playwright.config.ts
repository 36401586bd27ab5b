import { defineConfig, devices } from "@playwright/test";
import { findChromium, PUBLIC_HOST } from "@rejoin/testing";

/** Each has a config and an npm script of its own. */
const RUN_APART = ["real-agents/**", "install/**"];

export default defineConfig({
  testIgnore: RUN_APART,
  outputDir: "test-results",
  forbidOnly: true,
  workers: 2,
  reporter: "list",
  // Generous, because they only bound a failure: every wait is for a cause.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    launchOptions: { executablePath: findChromium(), args: [`--host-resolver-rules=MAP ${PUBLIC_HOST} 127.0.0.1`] },
    permissions: ["clipboard-read", "clipboard-write"],
    // The worker would hide from most tests the faults that they cause. Its own tests allow it.
    serviceWorkers: "block",
    screenshot: "only-on-failure",
  },
  projects: [
    { name: "desktop", use: { viewport: { width: 1280, height: 800 } } },
    {
      name: "phone",
      testIgnore: [...RUN_APART, "libraries.spec.ts"],
      use: { ...devices["Pixel 7"], deviceScaleFactor: 1, colorScheme: "dark" },
    },
  ],
});
