// The folder that holds the embedded database's files, which PostgreSQL calls a cluster.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { findLostCommits } from "./commit-record.ts";

/** Of the PostgreSQL in PGlite. One major cannot open another's files, so a change to it needs an upgrade path. */
const POSTGRES_MAJOR = "19";
export const CONTROL_FILE = join("global", "pg_control");
export const LOG_FOLDER = "pg_wal";
const LOG_SEGMENT = /^[0-9A-F]{24}$/;

/** PostgreSQL needs these even while they are empty, and many copying tools drop an empty folder. */
const OFTEN_EMPTY = [
  "pg_commit_ts",
  "pg_dynshmem",
  "pg_logical/mappings",
  "pg_logical/snapshots",
  "pg_multixact/members",
  "pg_multixact/offsets",
  "pg_notify",
  "pg_replslot",
  "pg_serial",
  "pg_snapshots",
  "pg_stat",
  "pg_stat_tmp",
  "pg_subtrans",
  "pg_tblspc",
  "pg_twophase",
  "pg_wal/archive_status",
  "pg_wal/summaries",
];

/** These hold no data, so one that is lost or zeroed is written again, with what matters of a new cluster's. */
const REPLACEABLE: Record<string, string> = {
  "postgresql.conf": "timezone = UTC\nlog_timezone = UTC\n",
  "postgresql.auto.conf": "",
  // The engine listens on no socket, but does not start without these.
  "pg_hba.conf": "local all all trust\nhost all all 127.0.0.1/32 trust\nhost all all ::1/128 trust\n",
  "pg_hosts.conf": "",
  "pg_ident.conf": "",
  "base/5/PG_VERSION": `${POSTGRES_MAJOR}\n`,
};

export const clusterIn = (dataFolder: string): string => join(dataFolder, "database");

/** Throws, having changed nothing, unless the engine can be let at it. PGlite writes over a folder that it does not recognise. */
export function prepareCluster(folder: string): void {
  const fault = findFault(folder);
  if (fault) throw new Error(`${folder} ${fault}`);
  for (const name of OFTEN_EMPTY) fs.mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(REPLACEABLE)) {
    const file = join(folder, name);
    const isLost = !fs.existsSync(file) || fs.readFileSync(file).every((byte) => byte === 0);
    if (isLost && fs.existsSync(dirname(file))) fs.writeFileSync(file, text, { mode: 0o600 });
  }
}

function findFault(folder: string): string | undefined {
  const has = (name: string): boolean => Boolean(fs.statSync(join(folder, name), { throwIfNoEntry: false })?.size);
  if (!fs.existsSync(folder)) return "is gone.";
  if (fs.readdirSync(folder).length === 0) return "is empty. To begin with no data, remove that folder.";

  const major = has("PG_VERSION") ? fs.readFileSync(join(folder, "PG_VERSION"), "utf8").trim() : "";
  if (!/^\d+$/.test(major)) {
    return `has lost its file PG_VERSION. If nothing else is lost, write "${POSTGRES_MAJOR}" in a file of that name.`;
  }
  if (major !== POSTGRES_MAJOR) {
    const remedy = 'Run "rejoin backup FILE" with the Rejoin that made it, and "rejoin rollback FILE" with this one.';
    return `was made by PostgreSQL ${major}, and this Rejoin has PostgreSQL ${POSTGRES_MAJOR}. ${remedy}`;
  }
  if (!has(CONTROL_FILE)) return `has lost its control file, ${CONTROL_FILE}.`;
  const log = fs.existsSync(join(folder, LOG_FOLDER)) ? fs.readdirSync(join(folder, LOG_FOLDER)) : [];
  if (!log.some((name) => LOG_SEGMENT.test(name))) return `has lost its log, which was in ${LOG_FOLDER}.`;
  const commits = findLostCommits(folder, fs.readFileSync(join(folder, CONTROL_FILE)));
  return commits && `is damaged: it has lost its record of which writes were committed, in ${commits}.`;
}

export function sizeOfCluster(folder: string): number {
  const sizeOf = (name: string): number => fs.statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
  return fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).reduce((sum, name) => sum + sizeOf(name), 0);
}

/** Takes a file, or a folder's list of names, to the disk. */
export function syncPath(path: string): void {
  const isFolder = fs.statSync(path).isDirectory();
  if (isFolder && process.platform === "win32") return;
  const descriptor = fs.openSync(path, isFolder ? "r" : "r+");
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
}
