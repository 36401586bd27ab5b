import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { DEFAULT_PAGE_ROWS } from "@rejoin/protocol";
import { reply, type TestServer, turn } from "@rejoin/testing";
import { median } from "../measure.ts";
import { Prose } from "../prose.ts";
import type { Report } from "../report.ts";
import { NEWEST, probe } from "../speed/browser/probed-page.ts";
import { takeScreenshots, writeCodingHistory } from "./coding-history.ts";
import { newPhone, withBrowser } from "./phone.ts";
import { SlowLink } from "./slow-link.ts";

const MESSAGES = 900;
const PAGES = 7;
const ROUNDS = 3;
const SLEEP_MS = 8 * 3_600_000;
const OTHER_CONVERSATIONS = 20;
const IDLE_MS = 60_000;
/** Each of the others gets a message this often, and every tenth ends one turn and begins another. */
const WRITE_MS = 2000;

export function benchSlowLink(report: Report): Promise<void> {
  return withBrowser(async (browser, server) => {
    const screenshots = await takeScreenshots(browser, 4);
    const id = await writeCodingHistory(server, MESSAGES, screenshots);
    const tenfoldId = await writeCodingHistory(server, 10 * MESSAGES, screenshots);
    const others = await Promise.all(
      Array.from({ length: OTHER_CONVERSATIONS }, (_, index) =>
        server.create({ title: `Other ${index}`, workspace: server.home }),
      ),
    );
    const link = await SlowLink.start(server.url);
    const page = await newPhone(browser, server);
    try {
      await page.goto(`${link.url}/c/${id}`, { waitUntil: "commit" });
      report.figure("First visit, until the newest text is Live", (await probe(page, "opened")) / 1000, "s", {
        atMost: 8,
      });
      report.figure("First visit, until then", link.bytes / 1000, "KB");
      await page.evaluate("navigator.serviceWorker.ready.then(() => {})");
      await untilQuiet(link);

      const reloads: number[][] = [];
      while (reloads.length < ROUNDS) {
        const before = link.bytes;
        await page.reload({ waitUntil: "commit" });
        const times = [await probe(page, "shown"), await probe(page, "opened")];
        await untilQuiet(link);
        reloads.push([...times.map((ms) => ms / 1000), (link.bytes - before) / 1000]);
      }
      report.figure("Reload, until the text is on screen", middle(reloads, 0), "s", { atMost: 0.5 });
      report.figure("Reload, until Live", middle(reloads, 1), "s", { atMost: 2 });
      report.figure("Reload, in all", middle(reloads, 2), "KB");

      await measureWakes(report, { page, link, server }, id, PAGES);
      const before = link.bytes;
      await writeTo(server, others);
      report.figure("Idle, while 20 others are written to", ((link.bytes - before) * 3.6) / IDLE_MS, "MB an hour", {
        atMost: 3,
      });

      await page.goto(`${link.url}/c/${tenfoldId}`, { waitUntil: "commit" });
      await probe(page, "opened");
      await measureWakes(report, { page, link, server }, tenfoldId, 10 * PAGES);
    } finally {
      link.close();
    }
  });
}

const middle = (rounds: number[][], column: number): number =>
  median(rounds.map((round) => round[column] ?? Number.NaN));

async function measureWakes(
  report: Report,
  { page, link, server }: { page: Page; link: SlowLink; server: TestServer },
  id: string,
  pages: number,
): Promise<void> {
  await loadPages(page, pages);
  const prose = new Prose(1);
  const wakes: number[][] = [];
  while (wakes.length < ROUNDS) {
    await untilQuiet(link);
    link.sleep();
    const [messageId, text] = [prose.uuid(), prose.sentences(240)];
    await server.advanceClock(SLEEP_MS);
    await server.write(id, reply(messageId, text));
    const before = link.bytes;
    link.wake();
    const ms = await page.evaluate<number | null>(`probe.wake("${messageId}", ${SLEEP_MS})`);
    await untilQuiet(link);
    assert.equal(await probe(page, "copy", messageId), text);
    if (ms !== null) wakes.push([ms / 1000, (link.bytes - before) / 1000]);
  }
  report.figure(`Wake after 8 hours, ${pages} pages loaded, until Live`, middle(wakes, 0), "s", { atMost: 1.5 });
  report.figure(`Wake after 8 hours, ${pages} pages loaded, in all`, middle(wakes, 1), "KB", { atMost: 10 });
}

/** Scrolls up until it holds that many, and then back to the end. */
async function loadPages(page: Page, pages: number): Promise<void> {
  let loaded = 1;
  page.on("response", (response) => {
    if (new RegExp(`/messages\\?limit=${DEFAULT_PAGE_ROWS}.*before=`).test(response.url())) loaded++;
  });
  const transcript = page.getByRole("region", { name: "Transcript" });
  while (loaded < pages) {
    await transcript.evaluate((scroller) => scroller.scrollBy({ top: -5000 }));
    await sleep(100);
  }
  while (!(await page.locator(`[data-message-id="${NEWEST}"]`).isVisible())) {
    await transcript.evaluate((scroller) => scroller.scrollTo({ top: scroller.scrollHeight }));
    await sleep(300);
  }
}

/** Until two seconds carry no more than a heartbeat. */
async function untilQuiet(link: SlowLink): Promise<void> {
  for (let before = Number.NEGATIVE_INFINITY; link.bytes - before > 200; await sleep(2000)) before = link.bytes;
}

async function writeTo(server: TestServer, ids: string[]): Promise<void> {
  const prose = new Prose(2);
  const began = performance.now();
  for (let nth = 0; nth < (IDLE_MS / WRITE_MS) * ids.length; nth++) {
    await sleep(began + (nth * WRITE_MS) / ids.length - performance.now());
    const index = nth % ids.length;
    const step = Math.floor(nth / ids.length) + index;
    const turnId = `turn-${Math.floor(step / 10)}`;
    const ops = [
      turn(turnId, step % 10 === 9 ? "completed" : "running"),
      reply(prose.uuid(), prose.sentences(240), { turnId }),
    ];
    await server.write(ids[index] ?? "", ...ops);
  }
}
