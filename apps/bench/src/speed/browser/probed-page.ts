import { fileURLToPath } from "node:url";
import type { Page } from "@playwright/test";
import type { TestServer } from "@rejoin/testing";
import { withSignedInPage } from "../../signed-in-page.ts";

/** The id that the probe waits for as a page loads. */
export const NEWEST = "newest";

/** What each function of `page-probe.js` gives. */
interface Probe {
  opened: number;
  shown: number;
  wake: number | null;
  signalOnline: undefined;
  untilShown: number;
  watchLongTasks: undefined;
  longTasks: number[];
  watchRedraws: undefined;
  untilRedrawn: undefined;
  copy: string;
}

export function probe<Name extends keyof Probe>(page: Page, name: Name, subject = ""): Promise<Probe[Name]> {
  return page.evaluate(`probe.${name}(${JSON.stringify(subject)})`);
}

/** Each page that it goes to has the probe. */
export function withProbedPage(server: TestServer, work: (page: Page) => Promise<void>): Promise<void> {
  return withSignedInPage(server, {}, async (page) => {
    await page.addInitScript({ path: fileURLToPath(new URL("page-probe.js", import.meta.url)) });
    await work(page);
  });
}
