import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { Peer } from "./peer.ts";

/** Changes stop long before this. It is for a peer that keeps asking and never reads the answers. */
const MAX_BACKLOG_BYTES = 128 * 1024 * 1024;

const corked: Duplex[] = [];

function uncorkAll(): void {
  for (const connection of corked.splice(0)) connection.uncork();
}

/** One commit can cause hundreds of small frames for a socket, so those of one tick share a system call. */
export class WebSocketPeer implements Peer {
  readonly #socket: WebSocket;
  readonly #connection: Duplex;

  constructor(socket: WebSocket, connection: Duplex) {
    this.#socket = socket;
    this.#connection = connection;
  }

  get bufferedBytes(): number {
    return this.#socket.bufferedAmount;
  }

  /** It grows while a large frame is still arriving. */
  get receivedBytes(): number {
    return (this.#connection as Socket).bytesRead;
  }

  send(text: string): void {
    const socket = this.#socket;
    if (socket.bufferedAmount > MAX_BACKLOG_BYTES) socket.terminate();
    if (socket.readyState !== socket.OPEN) return;
    if (this.#connection.writableCorked === 0) {
      this.#connection.cork();
      if (corked.push(this.#connection) === 1) process.nextTick(uncorkAll);
    }
    socket.send(text);
  }

  close(code: number, reason: string): void {
    this.#socket.close(code, reason);
    // Now, since a server that is stopping may destroy the socket within this tick.
    this.#connection.uncork();
  }

  pause(): void {
    this.#socket.pause();
  }

  resume(): void {
    if (this.#socket.isPaused) this.#socket.resume();
  }
}
