import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { Peer } from "./peer.ts";

/** Changes stop long before this. It is for a peer that keeps asking and never reads the answers. */
const MAX_BACKLOG_BYTES = 128 * 1024 * 1024;
/** A frame's length fits in two bytes if its text is no longer than this. */
const MAX_GATHERED_LENGTH = 0xffff / 3;
const FINAL_TEXT_FRAME = 0x81;
const TWO_BYTE_LENGTH = 126;

const unflushed: WebSocketPeer[] = [];

/**
 * One commit causes a small frame for each reader and an answer to each write. Sent one by one, they cost more than
 * all else in the gateway. So those of one tick are framed here, into one buffer for each socket.
 */
export class WebSocketPeer implements Peer {
  readonly #socket: WebSocket;
  readonly #connection: Duplex;
  #gathered: string[] = [];
  #gatheredLength = 0;

  constructor(socket: WebSocket, connection: Duplex) {
    this.#socket = socket;
    this.#connection = connection;
  }

  get bufferedBytes(): number {
    return this.#socket.bufferedAmount + this.#gatheredLength;
  }

  /** It grows while a large frame is still arriving. */
  get receivedBytes(): number {
    return (this.#connection as Socket).bytesRead;
  }

  send(text: string): void {
    if (text.length > MAX_GATHERED_LENGTH) {
      this.flush();
      if (this.#isWritable()) this.#socket.send(text);
      return;
    }
    this.#gatheredLength += text.length;
    if (this.#gathered.push(text) > 1 || unflushed.push(this) > 1) return;
    process.nextTick(() => {
      for (const peer of unflushed.splice(0)) peer.flush();
    });
  }

  flush(): void {
    const texts = this.#gathered;
    if (texts.length === 0) return;
    this.#gathered = [];
    this.#gatheredLength = 0;
    if (this.#isWritable()) this.#connection.write(toFrames(texts));
  }

  close(code: number, reason: string): void {
    this.flush();
    this.#socket.close(code, reason);
  }

  pause(): void {
    this.#socket.pause();
  }

  resume(): void {
    if (this.#socket.isPaused) this.#socket.resume();
  }

  #isWritable(): boolean {
    const socket = this.#socket;
    if (socket.bufferedAmount > MAX_BACKLOG_BYTES) socket.terminate();
    return socket.readyState === socket.OPEN;
  }
}

/** As RFC 6455 has a server send them, with no mask and no extension. */
function toFrames(texts: string[]): Buffer {
  const sizes = texts.map((text) => Buffer.byteLength(text));
  const frames = Buffer.allocUnsafe(sizes.reduce((sum, size) => sum + size + (size < TWO_BYTE_LENGTH ? 2 : 4), 0));
  let at = 0;
  for (const [index, size] of sizes.entries()) {
    frames[at++] = FINAL_TEXT_FRAME;
    frames[at++] = Math.min(size, TWO_BYTE_LENGTH);
    if (size >= TWO_BYTE_LENGTH) at = frames.writeUInt16BE(size, at);
    at += frames.write(texts[index] as string, at);
  }
  return frames;
}
