import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { percentile, timed } from "../measure.ts";
import type { Report } from "../report.ts";
import { withSignedInPage } from "../signed-in-page.ts";
import { rootsOf, writeSession } from "./corpus.ts";
import { untilImported, untilIndexed, withServer } from "./rig.ts";

const BYTES = 50e6;
const SAMPLES = 40;

export function benchLargeTranscript(report: Report): Promise<void> {
  return withServer(async (server, folder) => {
    const session = writeSession(folder, "claude", 1, BYTES);
    await server.api("PUT", "/imports/roots", { roots: rootsOf(folder) });
    await untilImported(server, 1);
    await untilIndexed(server);
    const [{ id, messageCount }] = (await server.api("GET", "/conversations")).conversations;

    const reads: number[] = [];
    while (reads.length < SAMPLES) {
      const read = async (): Promise<void> =>
        assert.equal((await server.api("GET", `/conversations/${id}/messages`)).messages.length, 50);
      reads.push(await timed(read));
    }
    report.figure(`The newest page of 50 MB, ${messageCount} messages, p95`, percentile(reads, 0.95), "ms", {
      under: 50,
    });

    // Waiting for a condition evaluates a string, which the page forbids.
    await withSignedInPage(server, { bypassCSP: true }, async (page) => {
      const opening = timed(async () => {
        await page.goto(`${server.url}/c/${id}`);
        await page.waitForFunction(`document.querySelector("[data-message-id]")`);
      });
      report.figure("Loading the app in a browser, and showing that page", await opening, "ms");

      const appendAndSee = async (text: string): Promise<number> => {
        await sleep(500);
        return timed(() => {
          session.appendPrompt(text);
          return page.waitForFunction(`document.querySelector("main").textContent.includes(${JSON.stringify(text)})`);
        });
      };
      const delays: number[] = [];
      while (delays.length < SAMPLES) delays.push(await appendAndSee(`Appended line ${delays.length}.`));
      report.figure("An appended line, from the file to the page, p95", percentile(delays, 0.95), "ms", { under: 300 });
    });
  });
}
