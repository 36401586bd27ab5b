import { fileURLToPath } from "node:url";
import { chromium, type Page } from "@playwright/test";
import { findChromium, type TestServer } from "@rejoin/testing";

/** The id that the probe waits for as a page loads. */
export const NEWEST = "newest";

/** What each function of `page-probe.js` gives. */
interface Probe {
  opened: number;
  untilPainted: number;
  wake: number | null;
  watchLongTasks: undefined;
  longTasks: number[];
  copy: string;
}

export function probe<Name extends keyof Probe>(page: Page, name: Name, messageId = ""): Promise<Probe[Name]> {
  return page.evaluate(`probe.${name}(${JSON.stringify(messageId)})`);
}

/** A page of a new Chromium, signed in as the owner. */
export async function withPage(server: TestServer, work: (page: Page) => Promise<void>): Promise<void> {
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const page = await browser.newPage();
    await page.addInitScript({ path: fileURLToPath(new URL("page-probe.js", import.meta.url)) });
    await page.goto((await server.api("POST", "/sign-in-links")).url);
    await page.getByRole("heading", { level: 1 }).waitFor();
    await page.getByRole("textbox", { name: "Message" }).waitFor();
    await work(page);
  } finally {
    await browser.close();
  }
}
