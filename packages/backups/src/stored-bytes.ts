import { RejoinError } from "@rejoin/protocol";
import type { RevisionRow, Store } from "@rejoin/store";
import { unpack } from "@rejoin/transcripts";

/** Bytes that have just been saved, and so need not be read back. */
export interface FreshBytes {
  revisionId: number;
  offset: number;
  bytes: Buffer;
}

/** A revision's original bytes in `[from, to)`, each checked against its hash. */
export async function* readStored(
  store: Store,
  revision: RevisionRow,
  { from = 0, to = revision.size, fresh }: { from?: number; to?: number; fresh?: FreshBytes } = {},
): AsyncGenerator<Buffer> {
  for (let at = from; at < to; ) {
    const isFresh = fresh?.revisionId === revision.id && at >= fresh.offset && at < fresh.offset + fresh.bytes.length;
    const { offset, bytes } = isFresh ? fresh : await readChunk(store, revision, at);
    const wanted = bytes.subarray(at - offset, to - offset);
    at += wanted.length;
    yield wanted;
  }
}

async function readChunk(store: Store, revision: RevisionRow, at: number): Promise<{ offset: number; bytes: Buffer }> {
  const chunk = await store.transcripts.findChunk(revision.transcriptId, revision.sidecar, revision.number, at);
  if (!chunk) throw new RejoinError("not_found", `Revision ${revision.number} has no byte ${at}.`);
  return { offset: chunk.offset, bytes: await unpack(chunk) };
}
