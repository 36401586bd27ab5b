import type { Duplex } from "node:stream";
import { CLOSE_TRY_AGAIN_LATER } from "@rejoin/protocol";
import type { WebSocket } from "ws";
import { type Hold, type Intake, SMALL_BYTES } from "./intake.ts";
import type { Principal } from "./peer.ts";

/** Of a ping or a pong from a client: two bytes and a mask. */
const CONTROL_HEADER_BYTES = 6;

/**
 * Counts a socket's large frames against its user, and closes the socket if one does not fit. `ws` says nothing of a
 * frame until it is whole, so this counts the connection's bytes since the last one.
 */
export class FrameMeter {
  readonly #socket: WebSocket;
  readonly #intake: Intake;
  readonly #principal: Principal;
  #arrived = 0;
  #hold: Hold | undefined;

  constructor(socket: WebSocket, connection: Duplex, intake: Intake, principal: Principal) {
    this.#socket = socket;
    this.#intake = intake;
    this.#principal = principal;
    // These can come in the middle of a frame, so they end nothing.
    const discount = ({ length }: Buffer): void => {
      this.#arrived = Math.max(0, this.#arrived - length - CONTROL_HEADER_BYTES);
    };
    socket.on("ping", discount).on("pong", discount);
    connection.prependListener("data", ({ length }: Buffer) => this.count(length));
  }

  /** The frame is whole, or never will be. It keeps its room until it has been `answered`. */
  endFrame(answered?: unknown): void {
    const hold = this.#hold;
    this.#arrived = 0;
    this.#hold = undefined;
    if (hold && answered instanceof Promise) void answered.then(hold.release);
    else hold?.release();
  }

  /** A few compressed bytes can inflate to a whole large frame, so those count too. */
  count(bytes: number): void {
    this.#arrived += bytes;
    if (this.#arrived <= SMALL_BYTES) return;
    try {
      this.#hold ??= this.#intake.holdFor(this.#principal);
      this.#hold.grow(this.#arrived);
    } catch {
      // At once, so that the frames which arrive beside this one can go on.
      this.endFrame();
      this.#socket.close(CLOSE_TRY_AGAIN_LATER, "too much is arriving at once");
      // `ws` would read on, and keep what it has, until the peer agreed to close.
      this.#socket.terminate();
    }
  }
}
