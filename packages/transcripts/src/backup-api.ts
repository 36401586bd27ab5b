import type { FileKey, RouteArguments, RouteReply } from "@rejoin/protocol";
import { unpack } from "./chunks.ts";

export type BackupApiRoute =
  | "listKnownFiles"
  | "listDigests"
  | "saveFile"
  | "markGone"
  | "reportImport"
  | "getTranscript"
  | "planRestore"
  | "readChunk";

/** Where the backups are kept: a server reached over HTTP, or the one that this process is. */
export interface BackupApi {
  call<Name extends BackupApiRoute>(name: Name, input: RouteArguments<Name>): Promise<RouteReply<Name>>;
}

export async function* readRevision(
  backupApi: BackupApi,
  file: FileKey,
  { revision, size }: { revision: number; size: number },
): AsyncGenerator<Buffer> {
  for (let offset = 0; offset < size; ) {
    const chunk = await backupApi.call("readChunk", { file, revision, offset });
    const bytes = (await unpack(chunk)).subarray(offset - chunk.offset, size - chunk.offset);
    yield bytes;
    offset += bytes.length;
  }
}
