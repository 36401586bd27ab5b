import { setTimeout as sleep } from "node:timers/promises";
import { cpuTimeOf } from "../measure.ts";
import type { Report } from "../report.ts";
import { rootsOf, writeCorpus } from "./corpus.ts";
import { ofServerAndHost, untilImported, untilIndexed, withServer } from "./rig.ts";

const FILES = 5000;
/** Past the database's next round of upkeep, which the import is the cause of. */
const SETTLE_MS = 65_000;
/** Two whole rounds of all that the server does by the minute. */
const WINDOW_MS = 125_000;

export function benchIdle(report: Report): Promise<void> {
  return withServer(async (server, folder) => {
    writeCorpus(folder, FILES, 0);
    await server.api("PUT", "/imports/roots", { roots: rootsOf(folder) });
    await untilImported(server, FILES);
    await untilIndexed(server);

    await sleep(SETTLE_MS);
    const cpuTime = (): Promise<number> => ofServerAndHost(server, cpuTimeOf);
    const before = await cpuTime();
    await sleep(WINDOW_MS);
    const share = ((await cpuTime()) - before) / WINDOW_MS;
    report.figure(`The server and its host, idle, with ${FILES} files watched`, 100 * share, "% of a core", {
      under: 1,
    });
  });
}
