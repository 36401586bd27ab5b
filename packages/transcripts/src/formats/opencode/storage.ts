// A session's path is its database's, followed by its id.
import { lstat, readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { fingerprintOf, isMissing, unlessMissing } from "../../disk/source-file.ts";
import { openFile } from "../../storage/files.ts";
import type { Storage, StorageListing } from "../../storage/storage.ts";
import { backUpSession } from "./back-up-session.ts";
import { type ListedSession, listSessions, readOutline } from "./database.ts";
import { handOver } from "./hand-over.ts";
import { Journal } from "./journal.ts";

/** A database that is younger could be written again without its time changing. */
const SETTLED_MS = 2000;

export const isDatabase = (path: string): boolean => /^opencode[\w.-]*\.db$/.test(basename(path));
export const isSessionId = (text: string): boolean => /^ses[\w-]+$/.test(text);
const isSession = (path: string): boolean => isDatabase(dirname(path));

export const inDatabase: Storage = {
  isTranscript: isSession,
  formsOf: (path) => [path],

  scopeOf(path, root) {
    const written = path.replace(/-wal$/, "");
    return path === root || isDatabase(written) || isSession(path) ? [path === root ? path : written] : [];
  },

  async list(start, { root, onFolder }) {
    const listing: StorageListing = { files: new Map(), unlisted: new Map(), superseded: new Map() };
    const unlessUnlisted = <Found>(path: string, attempt: Promise<Found[]>): Promise<Found[]> =>
      attempt.catch((error) => {
        if (!isMissing(error)) listing.unlisted.set(path, error.message);
        return [];
      });
    const inRoot = async (): Promise<string[]> => {
      const stats = await lstat(root);
      if (!stats.isDirectory()) throw new Error("A root must be a folder.");
      onFolder?.(root, stats);
      return (await readdir(root)).filter(isDatabase).map((name) => join(root, name));
    };

    const only = start !== root && isSession(start) ? basename(start) : null;
    for (const database of start === root ? await unlessUnlisted(root, inRoot()) : [only ? dirname(start) : start]) {
      const sessions = await unlessUnlisted(database, sessionsIn(database));
      for (const { id, stats } of only ? familyOf(only, sessions) : sessions)
        listing.files.set(join(database, id), stats);
    }
    return listing;
  },

  async open(path, work) {
    if (isDatabase(path)) throw new Error(`It holds many sessions. Name one, as in ${join(path, "SESSION_ID")}.`);
    // What `opencode export` wrote.
    if (!isSession(path)) return openFile(path, work);
    const database = dirname(path);
    const outline = await readOutline(database, basename(path));
    if (!outline) throw Object.assign(new Error("The database has no such session."), { code: "ENOENT" });
    return work({
      stats: outline.stats,
      pieces: () => new Journal().catchUp(database, outline),
      backUp: (backupApi, options) => backUpSession(backupApi, database, outline, options),
    });
  },

  handOver: (path, backup, environment) => handOver(dirname(path), backup, environment),
};

const listed = new Map<string, { state: string; sessions: ListedSession[] }>();

/** A database is opened only if it has been written since it was last listed. */
export async function sessionsIn(database: string): Promise<ListedSession[]> {
  const [main, log] = await Promise.all([lstat(database), unlessMissing(lstat(`${database}-wal`))]);
  // Reading it can leave an empty log.
  const files = log?.size ? [main, log] : [main];
  const state = files.map(fingerprintOf).join();
  const last = listed.get(database);
  if (last?.state === state) return last.sessions;
  const isSettled = files.every(({ ctimeMs }) => Date.now() - ctimeMs > SETTLED_MS);
  const sessions = (await listSessions(database)).filter(({ id }) => isSessionId(id));
  if (isSettled) listed.set(database, { state, sessions });
  return sessions;
}

/** A session and its subagents'. */
function familyOf(id: string, sessions: ListedSession[]): Set<ListedSession> {
  const family = new Set(sessions.filter((session) => session.id === id));
  for (const parent of family) for (const session of sessions) if (session.parentId === parent.id) family.add(session);
  return family;
}
