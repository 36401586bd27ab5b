import type { Duplex } from "node:stream";
import { CLOSE_TRY_AGAIN_LATER } from "@rejoin/protocol";
import type { WebSocket } from "ws";
import { type Hold, type Intake, SMALL_BYTES } from "./intake.ts";
import type { Principal } from "./peer.ts";

/** Of a ping or a pong from a client: two bytes and a mask. */
const CONTROL_HEADER_BYTES = 6;

/**
 * Counts the frame that is arriving on a socket against its user, and closes the socket if that does not fit. `ws` says
 * nothing of a frame until it is whole, so this counts the connection's bytes since the last one.
 */
export function meterFrames(socket: WebSocket, connection: Duplex, intake: Intake, principal: Principal): void {
  let arrived = 0;
  /** Most sockets never need one. */
  let hold: Hold | undefined;
  const reset = (): void => {
    arrived = 0;
    hold?.release();
  };
  // These can come in the middle of a message, so they end nothing.
  const discount = ({ length }: Buffer): void => {
    arrived = Math.max(0, arrived - length - CONTROL_HEADER_BYTES);
  };
  socket.on("message", reset).on("close", reset).on("ping", discount).on("pong", discount);
  connection.prependListener("data", ({ length }: Buffer) => {
    arrived += length;
    if (arrived <= SMALL_BYTES) return;
    try {
      hold ??= intake.holdFor(principal);
      hold.grow(arrived);
    } catch {
      // At once, so that the frames which arrive beside this one can go on.
      reset();
      socket.close(CLOSE_TRY_AGAIN_LATER, "too much is arriving at once");
      // `ws` would read on, and keep what it has, until the peer agreed to close.
      socket.terminate();
    }
  });
}
