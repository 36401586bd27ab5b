import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { API_PREFIX, backupRoute, systemClock } from "@rejoin/protocol";
import { type ArchiveSummary, checkArchive, loadArchive } from "@rejoin/store";
import prettyBytes from "pretty-bytes";
import { writeNewFile } from "../backup/new-file.ts";
import { readDatabaseUrl } from "../environment.ts";
import { createErrorLog } from "../log.ts";
import { download } from "./download.ts";
import { assertHasData, withServer } from "./job-server.ts";
import { type RemoteOptions, report } from "./remote.ts";

export function backup(file: string, options: RemoteOptions & { load?: boolean }): Promise<void> {
  return options.load ? load(resolve(file), options) : save(resolve(file), options);
}

async function save(file: string, options: RemoteOptions): Promise<void> {
  await assertHasData(options);
  const request = { method: backupRoute.method, path: `${API_PREFIX}${backupRoute.path}` };
  const saved = await writeNewFile(file, async (draft, draftPath) => {
    await withServer(options, () => download(options, request, (body) => writeFile(draft, body)));
    return { file, bytes: (await draft.stat()).size, ...(await checkArchive(draftPath)) };
  });
  report(options, saved, `Wrote ${contentsOf(saved)} to ${file} (${prettyBytes(saved.bytes)}). It holds secrets.`);
}

async function load(file: string, options: RemoteOptions): Promise<void> {
  if (process.env.REJOIN_URL) {
    throw new Error("An archive is loaded into a database, not through a server. Unset REJOIN_URL.");
  }
  const url = readDatabaseUrl(process.env);
  const folder = resolve(options.dataDir);
  const location = url ? { url } : { folder };
  const loaded = await loadArchive(file, { location, clock: systemClock, onError: createErrorLog() }).catch((cause) => {
    throw new Error(`${file} was not loaded. ${cause.message}`, { cause });
  });
  const place = url ? "PostgreSQL" : folder;
  report(options, { file, ...loaded }, `Loaded ${contentsOf(loaded)} from ${loaded.createdAt} into ${place}.`);
}

function contentsOf({ rows }: ArchiveSummary): string {
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  return `${total.toLocaleString("en")} rows`;
}
