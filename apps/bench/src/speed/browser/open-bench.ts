import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { append, begin, finish } from "@rejoin/testing";
import { markdownAnswer } from "../../markdown-answer.ts";
import { median } from "../../measure.ts";
import type { Report } from "../../report.ts";
import { untilIndexed } from "../../transcripts/rig.ts";
import type { Settings } from "../settings.ts";
import { openAwaitedWriter } from "../systems/rejoin.ts";
import { withEachRejoin } from "../systems/rejoin-server.ts";
import type { Address } from "../systems/system.ts";
import { writeHistory } from "./history.ts";
import { probe, withProbedPage } from "./probed-page.ts";

const SHORT = 100;
const LONG = 100_000;
const OPENINGS = 9;
const ANSWER_LENGTH = 8000;
const TOKEN_LENGTH = 4;
const TOKEN_MS = 5;

export function benchOpen(report: Report, settings: Settings): Promise<void> {
  const longCount = Math.ceil(LONG * settings.scale);
  return withEachRejoin(settings, async (name, { process: server, address }) => {
    const [short, long] = [await writeHistory(server, SHORT), await writeHistory(server, longCount)];
    await untilIndexed(server);
    await withProbedPage(server, async (page) => {
      const open = async (id: string): Promise<number> => {
        // Or the unloading of the last page would be timed too.
        await page.goto("about:blank");
        await page.goto(`${server.url}/c/${id}`);
        return probe(page, "opened");
      };
      await open(short);
      const [shortMs, longMs]: [number[], number[]] = [[], []];
      while (longMs.length < OPENINGS) {
        shortMs.push(await open(short));
        longMs.push(await open(long));
      }
      const hasTargets = name === "rejoin";
      report.figureOf(name, `Opening ${SHORT} messages`, median(shortMs), "ms");
      report.figureOf(name, `Opening ${longCount} messages`, median(longMs), "ms");
      const ratio = median(longMs) / median(shortMs);
      report.figureOf(name, "The long to the short", ratio, "times", hasTargets ? { atMost: 1.2 } : undefined);

      const tasks = await longTasksOfAnAnswer(page, address, long);
      report.figureOf(name, "Tasks over 50 ms as an answer streams", tasks.length, "");
      report.figureOf(
        name,
        "The longest of those",
        Math.max(0, ...tasks),
        "ms",
        hasTargets ? { atMost: 100 } : undefined,
      );
    });
  });
}

async function longTasksOfAnAnswer(page: Page, address: Address, conversationId: string): Promise<number[]> {
  const write = await openAwaitedWriter(address);
  const text = markdownAnswer(ANSWER_LENGTH);
  await sleep(1000);
  await probe(page, "watchLongTasks");
  const writes = [write(conversationId, [begin("answer")])];
  const startedAt = performance.now();
  for (let nth = 0; nth * TOKEN_LENGTH < text.length; nth++) {
    await sleep(Math.max(0, startedAt + nth * TOKEN_MS - performance.now()));
    writes.push(write(conversationId, [append("answer", text.slice(nth * TOKEN_LENGTH, (nth + 1) * TOKEN_LENGTH))]));
  }
  await Promise.all([...writes, write(conversationId, [finish("answer")])]);
  await sleep(1000);
  const tasks = await probe(page, "longTasks");
  await page.locator('[data-message-id="answer"] footer button').first().waitFor({ state: "attached" });
  assert.equal(await probe(page, "copy", "answer"), text, "The page does not hold the answer as it was written.");
  return tasks;
}
