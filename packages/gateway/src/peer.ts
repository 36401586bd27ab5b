import type { TokenScope } from "@rejoin/protocol";

/** The far end of a socket, as much of it as the gateway needs. */
export interface Peer {
  /** Sent, but not yet taken by the network. */
  readonly bufferedBytes: number;
  send(text: string): void;
  close(code: number, reason: string): void;
  /** Stops and restarts the reading of its frames. */
  pause(): void;
  resume(): void;
}

export interface Principal {
  userId: string;
  /** Null for a token that cannot be revoked while the process runs. */
  credentialId: string | null;
  /** Set for a conversation's token, which acts as its maker within that. */
  scope?: TokenScope;
}
