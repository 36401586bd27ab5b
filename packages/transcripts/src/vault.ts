import type { RouteArguments, RouteReply } from "@rejoin/protocol";

export type VaultRoute =
  | "listKnownFiles"
  | "listDigests"
  | "saveFile"
  | "markGone"
  | "reportImport"
  | "getTranscript"
  | "planRestore"
  | "readChunk";

/** Where the backups are kept: a server reached over HTTP, or the one that this process is. */
export interface Vault {
  call<Name extends VaultRoute>(name: Name, input: RouteArguments<Name>): Promise<RouteReply<Name>>;
}
