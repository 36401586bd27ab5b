import { once, setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type Cancel, type Clock, MAX_BODY_BYTES, repeat, SUBPROTOCOL } from "@rejoin/protocol";
import { type WebSocket, WebSocketServer } from "ws";
import { FrameMeter } from "./frame-meter.ts";
import type { Gateway } from "./gateway.ts";
import { Intake } from "./intake.ts";
import type { Principal } from "./peer.ts";
import { COMPRESSION, freeStreamsWhenIdle } from "./websocket-compression.ts";
import { WebSocketPeer } from "./websocket-peer.ts";

/**
 * A socket that says nothing for a whole interval after a ping is dropped. Browsers answer pings without running a
 * timer, so a hidden tab is safe; the interval is long because a ping can wait behind a large frame on a slow link.
 */
export const LIVENESS_INTERVAL_MS = 180_000;
const CLOSE_PATIENCE_MS = 1000;
const CLOSE_UNSUPPORTED_DATA = 1003;

/** Takes a socket that has just opened. */
export type Accept = (peer: WebSocketPeer) => {
  /** It may give a promise, if it keeps the frame until then. */
  receive(text: string, bytes?: number): unknown;
  close(code: number, reason: string): void;
  end(): void;
};

/** Joins real websockets to a gateway. */
export class WebSocketEndpoint {
  readonly #gateway: Gateway;
  readonly #intake: Intake;
  readonly #silent = new WeakSet<WebSocket>();
  readonly #stopPinging: Cancel;
  readonly #server = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_BODY_BYTES,
    perMessageDeflate: COMPRESSION,
    // The default would echo the first one offered, which may be the token.
    handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
  });

  constructor(gateway: Gateway, clock: Clock, intake = new Intake()) {
    this.#gateway = gateway;
    this.#intake = intake;
    this.#stopPinging = repeat(clock, LIVENESS_INTERVAL_MS, () => {
      for (const socket of this.#server.clients) {
        if (this.#silent.has(socket)) socket.terminate();
        else socket.ping();
        this.#silent.add(socket);
      }
    });
  }

  upgrade(request: IncomingMessage, connection: Duplex, head: Buffer, principal: Principal): void {
    this.#open(request, connection, head, (peer) => this.#gateway.accept(peer, principal), principal);
  }

  /** For a socket that is not the gateway's. A host's frames and a pane's are too frequent to be worth compressing. */
  handOver(request: IncomingMessage, connection: Duplex, head: Buffer, accept: Accept): void {
    request.headers["sec-websocket-extensions"] = undefined;
    this.#open(request, connection, head, accept);
  }

  /** Gives sockets that are closing a moment to take what they were sent. */
  async drain(): Promise<void> {
    const signal = AbortSignal.timeout(CLOSE_PATIENCE_MS);
    setMaxListeners(0, signal);
    await Promise.allSettled([...this.#server.clients].map((socket) => once(socket, "close", { signal })));
    this.close();
  }

  close(): void {
    this.#stopPinging();
    for (const socket of this.#server.clients) socket.terminate();
    this.#server.close();
  }

  /** Its frames count against `principal`, if it has one. */
  #open(request: IncomingMessage, connection: Duplex, head: Buffer, accept: Accept, principal?: Principal): void {
    this.#server.handleUpgrade(request, connection, head, (socket) => {
      const meter = principal && new FrameMeter(socket, connection, this.#intake, principal);
      freeStreamsWhenIdle(socket, meter);
      const session = accept(new WebSocketPeer(socket, connection));
      socket.on("message", (data: Buffer, isBinary) => {
        this.#silent.delete(socket);
        if (isBinary) return session.close(CLOSE_UNSUPPORTED_DATA, "frames must be text");
        const answered = session.receive(data.toString(), data.length);
        meter?.endFrame(answered);
      });
      socket.on("pong", () => this.#silent.delete(socket));
      socket.on("error", () => session.end());
      socket.on("close", () => {
        meter?.endFrame();
        session.end();
      });
    });
  }
}
