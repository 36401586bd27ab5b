import type { Chunk, FileKey, RouteArguments, RouteReply } from "@rejoin/protocol";
import { unpack } from "./chunks.ts";

type BackupApiRoute =
  | "listKnownFiles"
  | "listDigests"
  | "saveFile"
  | "markGone"
  | "reportImport"
  | "getTranscript"
  | "planRestore"
  | "readChunk";

/** Where the backups are kept: a server, which a command reaches over HTTP and a host over its link. */
export interface BackupApi {
  call<Name extends BackupApiRoute>(name: Name, input: RouteArguments<Name>): Promise<RouteReply<Name>>;
}

export function readRevision(
  backupApi: BackupApi,
  file: FileKey,
  { revision, size }: { revision: number; size: number },
): AsyncGenerator<Buffer> {
  return readChunks((offset) => backupApi.call("readChunk", { file, revision, offset }), size);
}

/** `chunkAt` gives the chunk that holds a byte. */
export async function* readChunks(chunkAt: (offset: number) => Promise<Chunk>, size: number): AsyncGenerator<Buffer> {
  for (let offset = 0; offset < size; ) {
    const chunk = await chunkAt(offset);
    const bytes = (await unpack(chunk)).subarray(offset - chunk.offset, size - chunk.offset);
    yield bytes;
    offset += bytes.length;
  }
}
