import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { TestServer } from "@rejoin/testing";
import { memoryOf, percentile, sampleDuring, timed } from "../measure.ts";
import { Prose } from "../prose.ts";
import type { Report } from "../report.ts";
import { rootsOf, writeCorpus } from "./corpus.ts";
import { ofServerAndHost, untilImported, untilIndexed, withServer } from "./rig.ts";

const FILES = 300;
const BYTES = 120e6;
const QUERIES_PER_KIND = 40;

export function benchCorpus(report: Report, scale: number): Promise<void> {
  return withServer(async (server, folder) => {
    const megabytes = writeCorpus(folder, FILES * scale, BYTES * scale) / 1e6;
    const chat = await server.create();
    const writeToChat = (): Promise<number> =>
      timed(() => server.write(chat, { type: "message.put", message: { id: randomUUID(), role: "user", text: "hi" } }));

    const roots = rootsOf(folder).flatMap(({ agent, dir }) => ["--root", `${agent}=${dir}`]);
    const importer = server.spawn(["import", "--json", ...roots]);
    const result = json(importer.stdout as NodeJS.ReadableStream);
    const importing = timed(() => result);
    const [writes, serverMemory, importerMemory] = await Promise.all([
      sampleDuring(importing, 500, writeToChat),
      sampleDuring(importing, 250, () => ofServerAndHost(server, memoryOf)),
      sampleDuring(importing, 250, () => memoryOf(importer.pid ?? 0)),
    ]);
    assert.deepEqual(await result, { imported: FILES * scale, unchanged: 0, deleted: 0, skipped: [], failed: [] });
    const seconds = (await importing) / 1000;
    report.figure(`Import of ${FILES * scale} files, ${megabytes.toFixed(0)} MB`, megabytes / seconds, "MB/s", {
      atLeast: 10,
    });
    report.figure("A live chat's write meanwhile, p95", percentile(writes, 0.95), "ms");
    const costs = {
      "Time per MB": (1000 * seconds) / megabytes,
      "The peak memory of the server and its host": Math.max(...serverMemory),
      "The importer's peak memory": Math.max(...importerMemory),
    };
    for (const [name, value] of Object.entries(costs)) {
      report.figure(name, value, name.startsWith("Time") ? "ms" : "MB");
      const growth = report.growthOf(name, value);
      if (growth) report.figure("  beside the smaller corpus", growth, "times", { under: 1.5 });
    }

    const indexing = timed(() => untilIndexed(server));
    const writesWhileIndexing = await sampleDuring(indexing, 500, writeToChat);
    report.figure("Indexing, after the import", (await indexing) / 1000, "s");
    report.figure("A live chat's write meanwhile, p95", percentile(writesWhileIndexing, 0.95), "ms");
    report.figure("Import with nothing changed", await timed(() => server.command(["import", ...roots])), "ms");
    await benchSearch(report, server, folder);
  });
}

async function benchSearch(report: Report, server: TestServer, folder: string): Promise<void> {
  const prose = new Prose(99);
  const kinds: Record<string, () => Record<string, string>> = {
    "a word": () => ({ q: prose.word() }),
    "two words": () => ({ q: `${prose.word()} ${prose.word()}` }),
    "a half-typed word": () => ({ q: prose.word().slice(0, -1) }),
    "an identifier": () => ({ q: prose.identifier() }),
    CJK: () => ({ q: prose.han(prose.between(2, 3)) }),
    "a word in one project": () => ({ q: prose.word(), project: join(folder, "projects", "app-3") }),
    "a word of one agent": () => ({ q: prose.word(), agent: "codex" }),
  };
  const all: number[] = [];
  const paths: string[] = [];
  for (const [kind, next] of Object.entries(kinds)) {
    const times: number[] = [];
    let answered = 0;
    while (times.length < QUERIES_PER_KIND) {
      const path = `/search?${new URLSearchParams(next())}`;
      paths.push(path);
      times.push(await timed(async () => (answered += Math.sign((await server.api("GET", path)).hits.length))));
    }
    assert.ok(answered > 0, `No search for ${kind} found anything.`);
    report.figure(`Search for ${kind}, p95 (${answered} of ${times.length} have hits)`, percentile(times, 0.95), "ms");
    all.push(...times);
  }
  report.figure("All searches, p50", percentile(all, 0.5), "ms");
  report.figure("All searches, p95", percentile(all, 0.95), "ms", { under: 100 });

  // Shows how much of that was spent waiting for the disk.
  const again: number[] = [];
  for (const path of paths) again.push(await timed(() => server.api("GET", path)));
  report.figure("The same searches again, p95", percentile(again, 0.95), "ms");
}

/** As when the owner agrees on the page: its own host reads the files, and sends them over its link. */
export function benchOwnImport(report: Report): Promise<void> {
  return withServer(async (server, folder) => {
    const megabytes = writeCorpus(folder, FILES, BYTES) / 1e6;
    const ms = await timed(async () => {
      await server.api("PUT", "/imports/roots", { roots: rootsOf(folder) });
      await untilImported(server, FILES);
    });
    report.figure(`The server's own import of ${FILES} files`, (1000 * megabytes) / ms, "MB/s", { atLeast: 10 });
  });
}
