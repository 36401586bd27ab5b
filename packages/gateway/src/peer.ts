import type { ServerFrame, TokenScope } from "@rejoin/protocol";

/** About a second of a poor mobile link. */
const PART_LENGTH = 16 * 1024;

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

export function sendInParts(peer: Peer, frame: string): void {
  if (frame.length <= PART_LENGTH) {
    peer.send(frame);
    return;
  }
  for (let at = 0; at < frame.length; at += PART_LENGTH) {
    const end = at + PART_LENGTH;
    const part: ServerFrame = { type: "part", text: frame.slice(at, end), isLast: end >= frame.length };
    peer.send(JSON.stringify(part));
  }
}
