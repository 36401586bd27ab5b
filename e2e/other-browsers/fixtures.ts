import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { linkTo } from "../device.ts";
import { test as base } from "../fixtures.ts";
import { DrivenPage } from "./driven-page.ts";
import { withBrowser } from "./launch.ts";

const SCREENSHOT_MS = 10_000;

/** With a signed-in `tab` in the browser that the project is named after. */
export const test = base.extend({
  tab: ({ server, network }, use, info) =>
    withBrowser(info.project.name, async (driver) => {
      const tab = new DrivenPage(driver, network);
      await tab.signIn(await linkTo(server));
      await use(tab);
      if (info.status !== "passed" || process.env.REJOIN_TEST_SCREENSHOTS) {
        // A page that has stopped painting never gives one.
        const picture = await Promise.race([driver.takeScreenshot(), sleep(SCREENSHOT_MS)]);
        if (picture) writeFileSync(info.outputPath("page.png"), picture, "base64");
      }
      if (info.status === "passed") await tab.expectNoErrors();
    }),
});
