import assert from "node:assert/strict";
import type { Page } from "@playwright/test";
import { FaultProxy, reply } from "@rejoin/testing";
import { percentile } from "../../measure.ts";
import { Prose } from "../../prose.ts";
import type { Report } from "../../report.ts";
import type { Settings } from "../settings.ts";
import { withEachRejoin } from "../systems/rejoin-server.ts";
import { writeHistory } from "./history.ts";
import { probe, withProbedPage } from "./probed-page.ts";

const WAKES = 10;
const MISSED_MESSAGES = 10;

const FAULTS = [
  {
    socket: "closed",
    underMs: 250,
    async begin(proxy: FaultProxy, page: Page): Promise<void> {
      proxy.cut();
      await page.getByLabel("Connection").getByText("Offline").waitFor();
    },
  },
  { socket: "silent", underMs: 2000, begin: async (proxy: FaultProxy): Promise<void> => proxy.stall() },
];

export function benchWake(report: Report, settings: Settings): Promise<void> {
  return withEachRejoin(settings, async (name, { process: server }) => {
    const id = await writeHistory(server, 100);
    const prose = new Prose(1);
    const proxy = await FaultProxy.start(server.url);
    await withProbedPage(server, async (page) => {
      await page.goto(`${proxy.url}/c/${id}`);
      await probe(page, "opened");
      for (const { socket, underMs, begin } of FAULTS) {
        const delays: number[] = [];
        while (delays.length < WAKES) {
          await begin(proxy, page);
          const [lastId, text] = [prose.uuid(), prose.sentences(240)];
          const earlier = Array.from({ length: MISSED_MESSAGES - 1 }, () => reply(prose.uuid(), prose.sentences(240)));
          await server.write(id, ...earlier, reply(lastId, text));
          proxy.restore();
          const delay = await probe(page, "wake", lastId);
          if (delay !== null) delays.push(delay);
          assert.equal(await probe(page, "copy", lastId), text);
        }
        const target = name === "rejoin" ? { under: underMs } : undefined;
        report.figureOf(name, `Wake over a ${socket} socket, p50`, percentile(delays, 0.5), "ms");
        report.figureOf(name, `Wake over a ${socket} socket, p90`, percentile(delays, 0.9), "ms", target);
      }
    }).finally(() => proxy.close());
  });
}
