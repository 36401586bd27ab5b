import {
  type ChunkDigest,
  type FileKey,
  MAX_CHUNK_BYTES,
  RejoinError,
  type RouteReply,
  type Sighting,
  type Source,
} from "@rejoin/protocol";
import pRetry from "p-retry";
import type { BackupApi } from "../backup-api.ts";
import { packForRequest, sha256 } from "../chunks.ts";
import { type FileState, fingerprintOf, type SourceFile } from "../disk/source-file.ts";

/** Each read takes in this much that was read before, to notice a file that is rewritten as it is being sent. */
const OVERLAP_BYTES = 4096;
const RETRIES = { retries: 4, minTimeout: 50, randomize: true };

type Revision = RouteReply<"listDigests">["revisions"][number];

export interface BackUpOptions {
  key: FileKey;
  source?: Source;
  /** Left out for a file that is not in a place that anyone imports from. */
  place?: Pick<Sighting, "host" | "root" | "path">;
  /** The file has only grown, as far as can be told, so the middle of this revision need not be read again. */
  trustedRevision?: number;
  /** The server is unlikely to have it, so it is sent without asking first. If it has, that is a conflict. */
  seemsNew?: boolean;
  /** No header has been read, so the next import is to look at the file again. */
  isProvisional?: boolean;
  onSent?(bytes: number): void;
}

export type Saved = { outcome: "deleted" } | { outcome: "sent" | "held"; revision: number; verified: boolean };

/** Sends what the server lacks of a file. Every attempt starts from what the server holds, so it resumes by itself. */
export function backUp(backupApi: BackupApi, file: SourceFile, options: BackUpOptions): Promise<Saved> {
  const carefully = (): Promise<Saved> => withRetries(() => attempt(backupApi, file, { ...options, seemsNew: false }));
  if (!options.seemsNew) return carefully();
  return attempt(backupApi, file, options).catch((error) => (mayPass(error) ? carefully() : Promise.reject(error)));
}

export function withRetries<Result>(send: () => Promise<Result>): Promise<Result> {
  return pRetry(send, { ...RETRIES, shouldRetry: ({ error }) => mayPass(error) });
}

/** Whether another try may succeed. A conflict means that another importer got there first. */
function mayPass(error: unknown): boolean {
  return error instanceof RejoinError && (error.retryable || error.code === "conflict");
}

async function attempt(backupApi: BackupApi, file: SourceFile, options: BackUpOptions): Promise<Saved> {
  const { key, trustedRevision } = options;
  const endsOnly = trustedRevision !== undefined;
  const { deleted, revisions } = options.seemsNew
    ? { deleted: false, revisions: [] }
    : await backupApi.call("listDigests", { file: key, endsOnly });
  if (deleted) return { outcome: "deleted" };
  const match = await findContinued(
    file,
    endsOnly ? revisions.filter((one) => one.number === trustedRevision) : revisions,
  );
  if (endsOnly && !match) return attempt(backupApi, file, { ...options, trustedRevision: undefined });

  const revision = match?.revision.number ?? revisions.length + 1;
  const verified = !match || match.revision.size === match.revision.chunks.reduce((sum, { size }) => sum + size, 0);
  await append(backupApi, file, { revision, verified, held: match?.revision.size ?? 0, overlap: match?.end }, options);
  return { outcome: match?.revision.size === file.size ? "held" : "sent", revision, verified };
}

/** Sends the bytes past those that a revision holds. `overlap` is the last of those, as they were compared. */
export async function append(
  backupApi: BackupApi,
  file: Pick<SourceFile, "size" | "read"> & { stats: FileState },
  start: { revision: number; verified: boolean; held: number; overlap?: Buffer },
  options: BackUpOptions,
): Promise<void> {
  const { key, source, place, onSent } = options;
  const { revision, verified } = start;
  let { held, overlap = Buffer.alloc(0) } = start;
  do {
    const read = await file.read(held - overlap.length, overlap.length + MAX_CHUNK_BYTES);
    const chunk = read.length > overlap.length ? await packForRequest(held, read.subarray(overlap.length)) : undefined;
    const bytes = read.subarray(overlap.length, overlap.length + (chunk?.size ?? 0));
    if (!overlap.equals(read.subarray(0, overlap.length)) || (bytes.length === 0 && held < file.size)) {
      throw new Error("It was rewritten while it was being read. The next import will take it.");
    }
    // A file that is recorded with no fingerprint is looked at again by the next import. That is wanted unless the
    // whole file has been compared and sent, and git has named its project.
    const partial = held + bytes.length < file.size;
    const isSettled = verified && !partial && source?.project !== null && !options.isProvisional;
    const sighting = place && {
      ...place,
      modifiedAt: Math.max(0, Math.floor(file.stats.mtimeMs)),
      partial,
      fingerprint: isSettled ? fingerprintOf(file.stats) : null,
    };
    await backupApi.call("saveFile", { file: key, source, revision, held, chunk, sighting });
    held += bytes.length;
    overlap = read.subarray(0, overlap.length + bytes.length).subarray(-OVERLAP_BYTES);
    onSent?.(bytes.length);
  } while (held < file.size);
}

/** The longest revision that the file begins with, and the last bytes that were compared. */
async function findContinued(
  file: SourceFile,
  revisions: Revision[],
): Promise<{ revision: Revision; end: Buffer } | null> {
  for (const revision of revisions.filter(({ size }) => size <= file.size).sort((a, b) => b.size - a.size)) {
    const end = await compare(file, revision.chunks);
    if (end) return { revision, end: end.subarray(-OVERLAP_BYTES) };
  }
  return null;
}

/** Null if the file differs from any of the chunks. Otherwise, the bytes of the last. */
export async function compare(file: SourceFile, chunks: ChunkDigest[]): Promise<Buffer | null> {
  let bytes: Buffer = Buffer.alloc(0);
  for (const chunk of chunks) {
    bytes = await file.read(chunk.offset, chunk.size);
    if (sha256(bytes) !== chunk.sha256) return null;
  }
  return bytes;
}
