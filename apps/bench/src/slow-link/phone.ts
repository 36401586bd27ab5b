import { fileURLToPath } from "node:url";
import { type Browser, chromium, devices, type Page } from "@playwright/test";
import { findChromium, TestServer } from "@rejoin/testing";

export async function withBrowser(work: (browser: Browser, server: TestServer) => Promise<void>): Promise<void> {
  const [browser, server] = await Promise.all([
    chromium.launch({ executablePath: findChromium() }),
    TestServer.start(),
  ]);
  await work(browser, server).finally(() => Promise.all([browser.close(), server.destroy()]));
}

/** It is signed in, has loaded nothing yet, and will have the probe in each page. */
export async function newPhone(browser: Browser, server: TestServer): Promise<Page> {
  const page = await browser.newPage(devices["Pixel 7"]);
  const code = new URL((await server.api("POST", "/sign-in-links")).url).hash.slice(1);
  await page.request.post(`${server.url}/api/v1/session`, { data: { code } });
  await page.addInitScript({ path: fileURLToPath(new URL("../speed/browser/page-probe.js", import.meta.url)) });
  return page;
}
