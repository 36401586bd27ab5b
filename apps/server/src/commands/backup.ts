import { existsSync } from "node:fs";
import { type FileHandle, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { API_PREFIX, backupRoute, systemClock, WireError } from "@rejoin/protocol";
import { type ArchiveSummary, checkArchive, loadArchive } from "@rejoin/store";
import prettyBytes from "pretty-bytes";
import * as z from "zod";
import { writeNewFile } from "../backup/new-file.ts";
import { readEnvironment } from "../environment.ts";
import { createErrorLog } from "../log.ts";
import { findServer, isServerRunning } from "../server-address.ts";
import { withServer } from "./job-server.ts";
import { type RemoteOptions, report } from "./remote.ts";

const Refusal = z.object({ error: WireError });

export function backup(file: string, options: RemoteOptions & { load?: boolean }): Promise<void> {
  return options.load ? load(resolve(file), options) : save(resolve(file), options);
}

async function save(file: string, options: RemoteOptions): Promise<void> {
  const { dataDir } = options;
  // A mistyped folder would otherwise give a sound archive of nothing, every night.
  const hasData = databaseUrl() || existsSync(join(dataDir, "database")) || (await isServerRunning(dataDir));
  if (!process.env.REJOIN_URL && !hasData) throw new Error(`There is no database in ${dataDir} to back up.`);

  const saved = await writeNewFile(file, async (draft, draftPath) => {
    await withServer(options, () => download(draft, options));
    return { file, bytes: (await draft.stat()).size, ...(await checkArchive(draftPath)) };
  });
  report(options, saved, `Wrote ${contentsOf(saved)} to ${file} (${prettyBytes(saved.bytes)}). It holds secrets.`);
}

async function download(into: FileHandle, { dataDir }: RemoteOptions): Promise<void> {
  const { url, token } = findServer(dataDir, process.env);
  const response = await fetch(new URL(`${API_PREFIX}${backupRoute.path}`, url), {
    method: backupRoute.method,
    headers: { Authorization: `Bearer ${token}` },
  }).catch((cause) => {
    throw new Error(`The server at ${url} cannot be reached.`, { cause });
  });
  if (!response.ok) {
    const refusal = Refusal.safeParse(await response.json().catch(() => null)).data;
    throw new Error(refusal?.error.message ?? `The server answered ${response.status}.`);
  }
  await writeFile(into, Readable.fromWeb(response.body as ReadableStream)).catch((cause: NodeJS.ErrnoException) => {
    throw cause.syscall ? cause : new Error("The download broke off. The server's log may say why.", { cause });
  });
}

async function load(file: string, options: RemoteOptions): Promise<void> {
  if (process.env.REJOIN_URL) {
    throw new Error("An archive is loaded into a database, not through a server. Unset REJOIN_URL.");
  }
  const url = databaseUrl();
  const folder = resolve(options.dataDir);
  const location = url ? { url } : { folder };
  const loaded = await loadArchive(file, { location, clock: systemClock, onError: createErrorLog() }).catch((cause) => {
    throw new Error(`${file} was not loaded. ${cause.message}`, { cause });
  });
  const place = url ? "PostgreSQL" : folder;
  report(options, { file, ...loaded }, `Loaded ${contentsOf(loaded)} from ${loaded.createdAt} into ${place}.`);
}

function databaseUrl(): string | null {
  return readEnvironment({ REJOIN_DATABASE_URL: process.env.REJOIN_DATABASE_URL }).databaseUrl;
}

function contentsOf({ rows }: ArchiveSummary): string {
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  return `${total.toLocaleString("en")} rows`;
}
