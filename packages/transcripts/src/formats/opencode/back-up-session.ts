import { type FileKey, RejoinError } from "@rejoin/protocol";
import { LRUCache } from "lru-cache";
import { type BackupApi, readRevision } from "../../backup-api.ts";
import { append, type BackUpOptions, type Saved, withRetries } from "../../import/back-up.ts";
import { JsonLines } from "../../read/json-lines.ts";
import type { Outline } from "./database.ts";
import { Journal } from "./journal.ts";

/** opencode imports a session a row at a time, and until it is done the session would seem to have lost its end. */
const REWRITE_QUIET_MS = 5000;
const NEWLINE = 0x0a;

interface Held {
  revision: number;
  size: number;
  journal: Journal;
  /** The start of a line, if sending was interrupted. */
  torn: Buffer;
}

/** Of the sessions that are going on, so that a change costs only itself. */
const remembered = new LRUCache<string, Held>({ max: 50 });

/** Appends what has changed to the revision that the session continues, or begins a new one if there is none. */
export async function backUpSession(
  backupApi: BackupApi,
  database: string,
  outline: Outline,
  options: BackUpOptions,
): Promise<Saved> {
  const name = `${database} ${options.key.sourceId}`;
  const saved = await withRetries(async (): Promise<Saved | null> => {
    const { deleted, revisions } = await backupApi.call("listDigests", { file: options.key, endsOnly: true });
    if (deleted) return { outcome: "deleted" };
    const last = remembered.get(name);
    // It is changed before the server is, so it is remembered again only if all goes well.
    remembered.delete(name);
    const continued = await findContinued(backupApi, options.key, revisions, outline, last);
    if (!continued && revisions.length > 0 && Math.abs(Date.now() - outline.stats.mtimeMs) < REWRITE_QUIET_MS)
      return null;

    const fresh = { revision: revisions.length + 1, size: 0, journal: new Journal(), torn: Buffer.alloc(0) };
    const { revision, size: held, journal, torn } = continued ?? fresh;
    const lines: Buffer[] = [];
    for await (const line of journal.catchUp(database, outline)) lines.push(line);
    const added = after(torn, Buffer.concat(lines));
    const size = held + added.length;
    const read = async (offset: number, length: number): Promise<Buffer> =>
      added.subarray(offset - held, offset - held + length);
    await append(backupApi, { stats: outline.stats, size, read }, { revision, held, verified: true }, options);
    remembered.set(name, { ...fresh, revision, size, journal });
    return { outcome: added.length > 0 ? "sent" : "held", revision, verified: true };
  });
  if (saved) return saved;
  throw new RejoinError("conflict", "It is being rewritten. The next import will take it.");
}

/** The one that was continued last, or else the longest. */
async function findContinued(
  backupApi: BackupApi,
  key: FileKey,
  revisions: { number: number; size: number }[],
  outline: Outline,
  last: Held | undefined,
): Promise<Held | null> {
  const isAsLeft = revisions.some(({ number, size }) => number === last?.revision && size === last.size);
  // One that has no message is continued by anything.
  if (last && isAsLeft && !last.journal.isEmpty && last.journal.isContinuedBy(outline)) return last;
  let empty: Held | null = null;
  for (const { number: revision, size } of revisions.toSorted((a, b) => b.size - a.size)) {
    const held = { revision, size, journal: new Journal(), torn: Buffer.alloc(0) };
    const lines = new JsonLines();
    for await (const bytes of readRevision(backupApi, key, held)) {
      for (const record of lines.push(bytes)) held.journal.note(record);
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      held.torn = Buffer.concat(end > 0 ? [bytes.subarray(end)] : [held.torn, bytes]);
    }
    if (held.journal.isEmpty) empty ??= held;
    else if (held.journal.isContinuedBy(outline)) return held;
  }
  return revisions.length === 1 || outline.messages.length === 0 ? empty : null;
}

/** A torn line is finished if it is still the next, and is otherwise left as a damaged one. */
function after(torn: Buffer, lines: Buffer): Buffer {
  return torn.equals(lines.subarray(0, torn.length))
    ? lines.subarray(torn.length)
    : Buffer.concat([Buffer.of(NEWLINE), lines]);
}
