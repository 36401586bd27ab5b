import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { setTimeout } from "node:timers/promises";
import { onQuitSignal, printable } from "@rejoin/link/node";
import { type ImportProgress, type Root, systemClock } from "@rejoin/protocol";
import { agentRoots, follow, Importer, type ImporterOptions, type ImportReport, RECHECK_MS } from "@rejoin/transcripts";
import prettyBytes from "pretty-bytes";
import { thisEnvironment, thisMachine } from "../machine.ts";
import { backupApiOf, withServer } from "./job-server.ts";
import { ProgressLine } from "./progress-line.ts";
import { type RemoteOptions, report } from "./remote.ts";

const MAX_LISTED_SKIPS = 10;

export interface ImportOptions extends RemoteOptions {
  root?: Root[];
  watch?: boolean;
}

export async function importTranscripts(options: ImportOptions): Promise<void> {
  // An agent refuses a relative folder in its own variable, so nothing can be there.
  const roots = options.root ?? agentRoots(thisEnvironment()).filter(({ dir }) => isAbsolute(dir));
  const missing = roots.filter(({ dir }) => !existsSync(dir));
  if (options.root || missing.length === roots.length) {
    for (const { dir } of missing) console.error(printable(`There is no folder ${dir}.`));
  }

  const line = new ProgressLine();
  const onProgress = (progress: ImportProgress | null): void =>
    progress ? line.show(describeProgress(progress)) : line.clear();
  await withServer(options, async (isOwn) => {
    const machine = await (options.watch
      ? untilAnswered(() => thisMachine(options.dataDir))
      : thisMachine(options.dataDir));
    const importer: ImporterOptions = { ...machine, backupApi: backupApiOf(options), clock: systemClock, onProgress };
    if (options.watch) return watch(roots, importer, options, isOwn);
    const result = await new Importer(importer).importOnce(roots, { mustExist: options.root !== undefined });
    report(options, result, describeReport(result));
    if (result.failed.length > 0) process.exitCode = 1;
  });
}

const tellOfRetry = (error: unknown): void => console.error(printable(`${(error as Error).message} Trying again.`));

/** A watcher can start before its server does. */
async function untilAnswered<Result>(ask: () => Promise<Result>): Promise<Result> {
  for (let told = ""; ; await setTimeout(RECHECK_MS)) {
    try {
      return await ask();
    } catch (error) {
      if (String(error) !== told) tellOfRetry(error);
      told = String(error);
    }
  }
}

async function watch(
  roots: Root[],
  importer: ImporterOptions,
  options: ImportOptions,
  hasOwnServer: boolean,
): Promise<void> {
  const stop = new AbortController();
  onQuitSignal(() => stop.abort());
  const told = new Set<string>();
  let hasStarted = false;
  await follow(roots, {
    ...importer,
    signal: stop.signal,
    onError: tellOfRetry,
    onReport(result, isFirst) {
      const failures = result.failed.map(describeFailure).filter((failure) => !told.has(failure));
      for (const failure of failures) told.add(failure);
      if (!isFirst || hasStarted) {
        for (const failure of failures) console.error(printable(failure));
        if (isFirst) console.error("Watching again.");
        return;
      }
      hasStarted = true;
      report(options, result, describeReport(result));
      const caveat = hasOwnServer ? ' Stop it before "rejoin serve", which can do the watching itself.' : "";
      console.error(`Watching for changes. Ctrl-C stops it.${caveat}`);
    },
  });
}

function describeProgress({ filesDone, filesTotal, bytesDone, bytesTotal }: ImportProgress): string {
  return `Importing: ${filesDone} of ${filesTotal} files, ${prettyBytes(bytesDone)} of ${prettyBytes(bytesTotal)}`;
}

const describeFailure = ({ file, error }: ImportReport["failed"][number]): string => `Failed ${file}: ${error}`;

function describeReport({ imported, unchanged, deleted, skipped, failed }: ImportReport): string {
  const more = skipped.length - MAX_LISTED_SKIPS;
  const ofWhichDeleted = deleted > 0 ? ` (${deleted} deleted in Rejoin, and left out)` : "";
  return [
    ...skipped.slice(0, MAX_LISTED_SKIPS).map(({ file, reason }) => `Skipped ${file}: ${reason}`),
    ...(more > 0 ? [`Skipped ${more} more, which --json lists.`] : []),
    ...failed.map(describeFailure),
    `${imported} imported, ${unchanged} unchanged${ofWhichDeleted}, ${skipped.length} skipped, ${failed.length} failed.`,
  ].join("\n");
}
