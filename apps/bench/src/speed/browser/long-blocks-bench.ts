import assert from "node:assert/strict";
import type { CDPSession, Page } from "@playwright/test";
import { append, begin, finish, type TestServer } from "@rejoin/testing";
import { Prose } from "../../prose.ts";
import type { Report } from "../../report.ts";
import type { Settings } from "../settings.ts";
import { launchRejoin } from "../systems/rejoin-server.ts";
import { NEWEST, probe, withProbedPage } from "./probed-page.ts";

/** Enough for the page's code to have been compiled, as it would be this far into an answer. */
const WARM_UPS = 60;
const UPDATES = 100;
/** Two words and what leads up to them, so that every piece changes what is shown. */
const PIECE = /(?:[^a-z]*[a-z]+){2}/gi;
const TARGET_MS = 10;
const METRICS = ["TaskDuration", "ScriptDuration", "RecalcStyleDuration", "LayoutDuration"];

interface LongBlock {
  name: string;
  opening: string;
  line(prose: Prose, index: number): string;
  lines: number;
  /** What shows that the page has all the code that it needs to draw the block. */
  selector: string;
}

const statement = (prose: Prose): string =>
  `const ${prose.identifier()} = await ${prose.word()}("${prose.word()}", ${prose.skewed(1, 999)});`;
const code = (lines: number): LongBlock => ({
  name: `${lines} lines of code`,
  opening: "```ts\n",
  line: (prose, index) => ["/*", ` * ${prose.sentences(40)}`, " */"][index % 25] ?? statement(prose),
  lines,
  selector: ".hljs-keyword",
});
const [SHORT_CODE, LONG_CODE] = [code(150), code(1500)];
const BLOCKS: LongBlock[] = [
  // It has a word on each line, and is parsed whole for each update.
  { name: "a paragraph that grows to 320 lines", opening: "", line: (prose) => prose.word(), lines: 1, selector: "p" },
  SHORT_CODE,
  code(500),
  LONG_CODE,
  { ...LONG_CODE, name: "1500 lines of script in HTML", opening: "```html\n<script>\n" },
  {
    name: "a table of 2000 rows",
    opening: "| Row | Name | Value |\n|---|---|--:|\n",
    line: (prose, index) => `| ${index} | **${prose.word()}** ${prose.word()} | ${prose.skewed(1, 9999)} |`,
    lines: 2000,
    selector: "td",
  },
  {
    name: "a list of 2000 items",
    opening: "",
    line: (prose, index) => `${index + 1}. **${prose.word()}** ${prose.word()} \`${prose.word()}\``,
    lines: 2000,
    selector: "li",
  },
];

/** The processor time that the page's main thread spends on one more piece of a block that is already long. */
export async function benchLongBlocks(report: Report, settings: Settings): Promise<void> {
  const { process: server, destroy } = await launchRejoin("postgres", settings);
  await withProbedPage(server, async (page) => {
    const costs = new Map<LongBlock, number>();
    for (const block of BLOCKS) {
      const [total = 0, ...shares] = await costOfAnUpdate(server, page, block);
      costs.set(block, total);
      report.figure(`An update to ${block.name}`, total, "ms", block === LONG_CODE ? { atMost: TARGET_MS } : undefined);
      report.note(`script, style and layout took ${shares.map((ms) => ms.toFixed(1)).join(", ")} ms of that.`);
    }
    const growth = Number(costs.get(LONG_CODE)) / Number(costs.get(SHORT_CODE));
    report.figure("The longest code to the shortest", growth, "times", { atMost: 1.3 });
  }).finally(destroy);
}

/** Gives the mean of each of the `METRICS`. Every update is painted before the next is written, so none share a frame. */
async function costOfAnUpdate(server: TestServer, page: Page, block: LongBlock): Promise<number[]> {
  const prose = new Prose(1);
  const lines = Array.from(
    { length: block.lines + 3 * (WARM_UPS + UPDATES) },
    (_, nth) => `${block.line(prose, nth)}\n`,
  );
  const start = block.opening + lines.slice(0, block.lines).join("");
  const pieces = (lines.slice(block.lines).join("").match(PIECE) ?? []).slice(0, WARM_UPS + UPDATES);
  const id = await server.create();
  await server.write(id, begin(NEWEST), append(NEWEST, start));
  await page.goto(`${server.url}/c/${id}`);
  await probe(page, "opened");
  await page.locator(`.markdown ${block.selector}`).first().waitFor({ state: "attached" });
  await probe(page, "watchRedraws", NEWEST);

  const stream = async (texts: string[]): Promise<void> => {
    for (const text of texts) {
      await server.write(id, append(NEWEST, text));
      await probe(page, "untilRedrawn");
    }
  };
  await stream(pieces.slice(0, WARM_UPS));
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const before = await secondsSpent(devtools);
  await stream(pieces.slice(WARM_UPS));
  const after = await secondsSpent(devtools);
  await devtools.detach();

  await server.write(id, finish(NEWEST));
  await page.locator(`[data-message-id=${NEWEST}][aria-busy=false]`).waitFor();
  assert.equal(await probe(page, "copy", NEWEST), start + pieces.join(""), "The page does not hold what was written.");
  return after.map((seconds, nth) => ((seconds - Number(before[nth])) * 1000) / UPDATES);
}

async function secondsSpent(devtools: CDPSession): Promise<number[]> {
  const { metrics } = await devtools.send("Performance.getMetrics");
  return METRICS.map((wanted) => Number(metrics.find(({ name }) => name === wanted)?.value));
}
