import { type BrowserContextOptions, chromium, type Page } from "@playwright/test";
import { findChromium, type TestServer } from "@rejoin/testing";

/** A page of a new Chromium, signed in as the owner. */
export async function withSignedInPage(
  server: TestServer,
  options: BrowserContextOptions,
  work: (page: Page) => Promise<void>,
): Promise<void> {
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const page = await browser.newPage(options);
    await page.goto((await server.api("POST", "/sign-in-links")).url);
    await page.getByRole("heading", { level: 1 }).waitFor();
    await page.getByRole("textbox", { name: "Message" }).waitFor();
    await work(page);
  } finally {
    await browser.close();
  }
}
