import { subscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";
import { sharedNow } from "../clock.ts";

/** This process's outgoing TCP connections. It cuts them and counts their bytes with no proxy to slow them down. */
export class Network {
  /** When the first connection since the last cut was attempted. */
  firstAttemptAt: number | undefined;
  #sockets: Socket[] = [];
  #isDown = false;

  constructor() {
    subscribe("net.client.socket", (message) => {
      const { socket } = message as { socket: Socket };
      if (this.#isDown) {
        // Not at once, since its owner has yet to listen to it.
        setImmediate(() => socket.destroy(new Error("The network is down.")));
        return;
      }
      this.firstAttemptAt ??= sharedNow();
      this.#sockets.push(socket);
    });
  }

  /** In both directions, since the last cut. */
  get bytes(): number {
    return this.#sockets.reduce((sum, socket) => sum + socket.bytesRead + socket.bytesWritten, 0);
  }

  cut(): void {
    this.#isDown = true;
    this.firstAttemptAt = undefined;
    for (const socket of this.#sockets.splice(0)) socket.destroy();
  }

  restore(): void {
    this.#isDown = false;
  }
}
