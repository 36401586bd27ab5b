import { rmSync } from "node:fs";
import { type FileHandle, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { createErrorLog, QUIT_SIGNALS } from "@rejoin/link/node";
import { API_PREFIX, backupRoute, systemClock } from "@rejoin/protocol";
import { type ArchiveSummary, checkArchive, type DriverOptions, dumpUnserved, loadArchive } from "@rejoin/store";
import prettyBytes from "pretty-bytes";
import { makeArchive } from "../backup/make-archive.ts";
import { writeNewFile } from "../backup/new-file.ts";
import { assertNotVanished, withRemedy } from "../backup/way-back.ts";
import { readDatabaseUrl } from "../environment.ts";
import { download } from "./download.ts";
import { assertHasData, hasServer } from "./job-server.ts";
import { type RemoteOptions, report } from "./remote.ts";

/** Neither a success, on which a script might delete an older backup, nor a failure that leaves no file. */
const EXIT_INCOMPLETE = 2;

export interface LoadFlags extends RemoteOptions {
  keepCredentials?: boolean;
}

export async function backup(file: string, options: LoadFlags & { load?: boolean }): Promise<void> {
  if (options.keepCredentials && !options.load) throw new Error("--keep-credentials goes with --load.");
  return options.load ? load(resolve(file), options) : save(resolve(file), options);
}

async function save(file: string, options: RemoteOptions): Promise<void> {
  await assertHasData(options);
  const saved = await writeNewFile(file, async (temporary, temporaryPath) => {
    removeAtQuit(temporaryPath);
    await fill(temporary, options);
    return { file, bytes: (await temporary.stat()).size, ...(await checkArchive(temporaryPath)) };
  });
  const wrote = `Wrote ${contentsOf(saved)} to ${file} (${prettyBytes(saved.bytes)}). It holds secrets.`;
  report(options, saved, [wrote, ...lossesOf(saved)].join("\n"));
  if (saved.lost.length > 0) process.exitCode = EXIT_INCOMPLETE;
}

async function fill(temporary: FileHandle, options: RemoteOptions): Promise<void> {
  if (await hasServer(options)) {
    const request = { method: backupRoute.method, path: `${API_PREFIX}${backupRoute.path}` };
    return download(options, request, (body) => writeFile(temporary, body));
  }
  const database = databaseOf(options);
  const folder = "folder" in database.location && database.location.folder;
  try {
    if (folder) assertNotVanished(folder);
    await makeArchive(
      (sink) => dumpUnserved(database, sink),
      (bytes) => temporary.writeFile(bytes),
    );
  } catch (error) {
    throw folder ? withRemedy(error, folder) : error;
  }
}

function removeAtQuit(path: string): void {
  for (const signal of QUIT_SIGNALS) {
    process.once(signal, () => {
      rmSync(path, { force: true });
      process.kill(process.pid, signal);
    });
  }
}

async function load(file: string, options: LoadFlags): Promise<void> {
  if (process.env.REJOIN_URL) {
    throw new Error("An archive is loaded into a database, not through a server. Unset REJOIN_URL.");
  }
  const database = databaseOf(options);
  const loaded = await loadArchive(file, { ...database, keepCredentials: options.keepCredentials }).catch((cause) => {
    throw new Error(`${file} was not loaded. ${cause.message}`, { cause });
  });
  const place = "folder" in database.location ? database.location.folder : "PostgreSQL";
  report(options, { file, ...loaded }, describeLoad(loaded, place, options).join("\n"));
}

export function databaseOf({ dataDir }: RemoteOptions): DriverOptions {
  const url = readDatabaseUrl(process.env);
  return { location: url ? { url } : { folder: resolve(dataDir) }, clock: systemClock, onError: createErrorLog() };
}

export function describeLoad(loaded: ArchiveSummary, place: string, { keepCredentials }: LoadFlags): string[] {
  const revoked = 'Every sign-in and token has been revoked. "rejoin serve" prints a link that signs you in.';
  return [
    `Loaded ${contentsOf(loaded)} from ${loaded.createdAt} into ${place}.`,
    ...lossesOf(loaded),
    ...(keepCredentials ? [] : [revoked]),
  ];
}

function contentsOf({ rows }: ArchiveSummary): string {
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  return `${total.toLocaleString("en")} rows`;
}

function lossesOf({ lost }: ArchiveSummary): string[] {
  return lost.length > 0 ? [`The database was damaged, so the archive lacks ${lost.join(", ")}.`] : [];
}
