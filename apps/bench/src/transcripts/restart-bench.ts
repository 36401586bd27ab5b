import { setTimeout as sleep } from "node:timers/promises";
import { percentile, timed } from "../measure.ts";
import type { Report } from "../report.ts";
import { rootsOf, writeSession } from "./corpus.ts";
import { untilImported, untilIndexed, withServer } from "./rig.ts";

const RESTARTS = 5;
/** What "about the same" is taken to mean. */
const MAX_RATIO = 1.5;

export async function benchFirstLine(report: Report): Promise<void> {
  const [small, large] = [await firstLineAfterRestart(50e6), await firstLineAfterRestart(500e6)];
  report.figure("The first appended line after a restart, from a file of 50 MB to a read, median", small, "ms");
  report.figure("The same for a file of 500 MB", large, "ms", { under: Math.round(small * MAX_RATIO) });
}

async function firstLineAfterRestart(bytes: number): Promise<number> {
  const delays: number[] = [];
  await withServer(async (server, folder) => {
    const session = writeSession(folder, "claude", 1, bytes);
    await server.api("PUT", "/imports/roots", { roots: rootsOf(folder) });
    await untilImported(server, 1);
    await untilIndexed(server);
    const [{ id }] = (await server.api("GET", "/conversations")).conversations;
    const lastText = async (): Promise<string> =>
      (await server.api("GET", `/conversations/${id}/messages?limit=1`)).messages[0].text;

    while (delays.length < RESTARTS) {
      // Twice, since the first start still has the file to compare, which would ready its reader.
      for (const _ of [1, 2]) {
        await server.stop("SIGTERM");
        await server.start();
        await untilImported(server, 1);
      }
      const text = `After restart ${delays.length}.`;
      const appendAndRead = async (): Promise<void> => {
        session.appendPrompt(text);
        while ((await lastText()) !== text) await sleep(5);
      };
      delays.push(await timed(appendAndRead));
    }
  });
  return percentile(delays, 0.5);
}
