import { connect, createServer, type Socket } from "node:net";
import { listenOnLoopback } from "@rejoin/testing";

const ONE_WAY_MS = 150;
/** 400 kbit/s, each way. */
const BYTES_PER_MS = 50;
const PACKET_BYTES = 1400;

/** One direction of the link. Its connections take turns, a packet each. */
class Lane {
  bytes = 0;
  readonly #queues = new Map<Socket, (Buffer | null)[]>();
  readonly #inFlight: (() => unknown)[] = [];
  #freeAt = 0;
  #isPumping = false;

  /** Null ends the connection, after all that came before. */
  carry(to: Socket, data: Buffer | null): void {
    const queue = this.#queues.get(to) ?? [];
    this.#queues.set(to, queue);
    for (let at = 0; data && at < data.length; at += PACKET_BYTES) queue.push(data.subarray(at, at + PACKET_BYTES));
    if (!data) queue.push(null);
    if (this.#isPumping) return;
    this.#freeAt = Math.max(this.#freeAt, performance.now());
    this.#pump();
  }

  #pump(): void {
    for (const [to, queue] of this.#queues) {
      const waitMs = this.#freeAt - performance.now();
      this.#isPumping = waitMs > 0;
      if (this.#isPumping) return void setTimeout(() => this.#pump(), waitMs);
      const packet = queue.shift();
      this.#queues.delete(to);
      if (packet === undefined || to.destroyed) continue;
      this.#queues.set(to, queue);
      this.bytes += packet?.length ?? 0;
      this.#freeAt += (packet?.length ?? 0) / BYTES_PER_MS;
      const arrival = this.#freeAt + ONE_WAY_MS - performance.now();
      this.#inFlight.push(() => (packet ? to.write(packet) : to.end()));
      // Timers that are nearly equal can fire in either order, so each takes the oldest packet.
      setTimeout(() => this.#inFlight.shift()?.(), arrival);
    }
  }
}

/** A phone's link to a server. A new connection costs a round trip, as TCP's handshake does. */
export class SlowLink {
  url = "";
  readonly #up = new Lane();
  readonly #down = new Lane();
  readonly #pairs = new Set<{ near: Socket; far: Socket; isDead: boolean }>();
  readonly #server = createServer({ noDelay: true }, (near) => this.#join(near));
  readonly #webSockets = new WeakSet<Socket>();
  readonly #port: number;
  #isAsleep = false;

  static async start(serverUrl: string): Promise<SlowLink> {
    const link = new SlowLink(Number(new URL(serverUrl).port));
    link.url = `http://127.0.0.1:${await listenOnLoopback(link.#server)}`;
    return link;
  }

  private constructor(port: number) {
    this.#port = port;
  }

  /** In both directions, with HTTP's and the websocket's headers, but not TCP's. */
  get bytes(): number {
    return this.#up.bytes + this.#down.bytes;
  }

  /** A websocket goes silent with no word to the browser. Idle HTTP connections are closed, as a browser drops them. */
  sleep(): void {
    this.#isAsleep = true;
    for (const pair of this.#pairs) {
      pair.isDead = true;
      pair.far.destroy();
      if (!this.#webSockets.has(pair.near)) pair.near.destroy();
    }
  }

  wake(): void {
    this.#isAsleep = false;
  }

  close(): void {
    this.#server.close();
    for (const { near, far } of this.#pairs) for (const socket of [near, far]) socket.destroy();
  }

  #join(near: Socket): void {
    const far = connect({ port: this.#port, host: "127.0.0.1", noDelay: true });
    const pair = { near, far, isDead: this.#isAsleep };
    this.#pairs.add(pair);
    const relay = (from: Socket, to: Socket, lane: Lane): void => {
      from.on("data", (data: Buffer) => pair.isDead || lane.carry(to, data));
      from.on("close", () => pair.isDead || lane.carry(to, null));
    };
    for (const socket of [near, far]) socket.on("error", () => {});
    near.on("close", () => this.#pairs.delete(pair));
    setTimeout(() => {
      near.once("data", (data) => data.includes("Upgrade: websocket") && this.#webSockets.add(near));
      relay(near, far, this.#up);
      relay(far, near, this.#down);
    }, 2 * ONE_WAY_MS);
  }
}
