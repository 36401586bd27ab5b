import { Connection, type Platform } from "@rejoin/client";
import {
  type Arguments,
  type FrameFromHost,
  FrameToHost,
  HOST_SOCKET_PATH,
  nextOrAbort,
  type Orders,
  PendingCalls,
  type ServerCall,
  type ServerCalls,
  type ServerLink,
  type ServerReply,
  serverCalls,
} from "@rejoin/link";
import { type Clock, Listeners, pause, RejoinError } from "@rejoin/protocol";

export const RETRY_MS = 1000;

const serverAway = (): RejoinError => new RejoinError("upstream_failure", "The server is out of reach.");

/** A host's one socket. The link is up from the server's first orders until that socket is lost. */
export class Uplink implements ServerLink {
  readonly connection: Connection<FrameToHost, FrameFromHost>;
  readonly linked = new Listeners();
  readonly ordered = new Listeners<Orders>();
  readonly lost = new Listeners();
  /** Null while the link is down. */
  orders: Orders | null = null;
  readonly #clock: Clock;
  readonly #calls: PendingCalls<ServerCalls>;

  /** The platform's sockets know where the server is, and carry the host's key. */
  constructor(platform: Platform) {
    const connection = new Connection<FrameToHost, FrameFromHost>(platform, HOST_SOCKET_PATH, [], FrameToHost);
    this.connection = connection;
    this.#clock = platform.clock;
    this.#calls = new PendingCalls(serverCalls, (frame) => connection.send(frame));
    connection.frames.add((frame) => {
      if (frame.type === "reply") this.#calls.settle(frame);
      else if (frame.type === "heartbeat") connection.send(frame);
      else if (frame.type === "orders") this.#hear(frame.orders);
    });
    connection.closed.add(() => {
      const wasLinked = this.orders !== null;
      this.orders = null;
      this.#calls.failAll(serverAway());
      if (wasLinked) this.lost.emit();
    });
  }

  call<Name extends ServerCall>(name: Name, input: Arguments<ServerCalls, Name>): Promise<ServerReply<Name>> {
    return this.orders ? this.#calls.make(name, input) : Promise.reject(serverAway());
  }

  async persevere<Result>(attempt: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    for (;;) {
      signal.throwIfAborted();
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof RejoinError && error.retryable)) throw error;
        await (this.orders ? pause(this.#clock, RETRY_MS, signal) : nextOrAbort(this.linked, signal));
      }
    }
  }

  #hear(orders: Orders): void {
    const wasLinked = this.orders !== null;
    this.orders = orders;
    this.ordered.emit(orders);
    if (!wasLinked) this.linked.emit();
  }
}
