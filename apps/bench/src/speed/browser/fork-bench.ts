import assert from "node:assert/strict";
import { median, timed } from "../../measure.ts";
import type { Report } from "../../report.ts";
import { untilIndexed } from "../../transcripts/rig.ts";
import type { Settings } from "../settings.ts";
import { withEachRejoin } from "../systems/rejoin-server.ts";
import { writeHistory } from "./history.ts";
import { probe, withProbedPage } from "./probed-page.ts";

const MESSAGES = 10_000;
const FORKS = 5;

/** From asking for a fork until a newly loaded page shows it. */
export function benchFork(report: Report, settings: Settings): Promise<void> {
  const count = Math.ceil(MESSAGES * settings.scale);
  return withEachRejoin(settings, async (name, { process: server }) => {
    const id = await writeHistory(server, count);
    await withProbedPage(server, async (page) => {
      const open = (conversationId: string): Promise<number> =>
        page.goto(`${server.url}/c/${conversationId}`).then(() => probe(page, "opened"));
      await open(id);
      const times: number[] = [];
      while (times.length < FORKS) {
        await Promise.all([untilIndexed(server), page.goto("about:blank")]);
        times.push(
          await timed(async () => {
            const { conversation } = await server.api("POST", `/conversations/${id}/forks`, {});
            assert.equal(conversation.messageCount, count);
            await open(conversation.id);
          }),
        );
      }
      report.figureOf(
        name,
        `Forking and opening ${count} messages`,
        median(times),
        "ms",
        name === "rejoin" ? { under: 1000 } : undefined,
      );
    });
  });
}
