import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "@playwright/test";
import { reply } from "@rejoin/testing";
import { mebibytesOf } from "../measure.ts";
import type { Report } from "../report.ts";
import { NEWEST, probe } from "../speed/browser/probed-page.ts";
import { image, takeScreenshots } from "./coding-history.ts";
import { newPhone, withBrowser } from "./phone.ts";

const IMAGES = 200;
const SETTLE_MS = 10_000;

export function benchPictures(report: Report): Promise<void> {
  return withBrowser(async (browser, server) => {
    const screenshots = await takeScreenshots(browser, 4);
    const [id, otherId] = [await server.create({ title: "Pictures" }), await server.create({ title: "Words" })];
    for (let nth = 0; nth < IMAGES; nth++) await server.write(id, image(`image-${nth}`, screenshots[nth % 4] ?? ""));
    for (const one of [id, otherId]) await server.write(one, reply(NEWEST, "The end."));
    const page = await newPhone(browser, server);
    const open = async (title: string): Promise<void> => {
      await page.getByRole("button", { name: "Conversations" }).click();
      await page.getByRole("link", { name: title }).click();
      await page.getByRole("heading", { level: 1, name: title }).waitFor();
    };
    await page.goto(`${server.url}/c/${otherId}`);
    await probe(page, "opened");
    await sleep(SETTLE_MS);
    const before = await renderersMebibytes(browser);

    await open("Pictures");
    for (let nth = IMAGES - 1; nth >= 0; nth--) {
      const row = page.locator(`[data-message-id="image-${nth}"]`);
      await row.evaluate((element) => element.scrollIntoView());
      await row.locator("canvas:not([width='0'])").waitFor();
      await page.evaluate("new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)))");
    }
    await open("Words");
    await sleep(SETTLE_MS);
    const growth = (await renderersMebibytes(browser)) - before;
    report.figure(`The renderer's growth, after ${IMAGES} images and leaving`, growth, "MiB", { atMost: 100 });
  });
}

async function renderersMebibytes(browser: Browser): Promise<number> {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const sizes = await Promise.all(
    processInfo.filter(({ type }) => type === "renderer").map(({ id }) => mebibytesOf(id)),
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}
