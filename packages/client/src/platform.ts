import type { Cancel, Clock } from "@rejoin/protocol";

/** As much of a websocket as the client uses. A browser's fits, and so does that of the `ws` package. */
export interface Socket {
  send(text: string): void;
  close(): void;
  addEventListener(type: "open" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
}

/** All that the client takes from its surroundings. */
export interface Platform {
  clock: Clock;
  random(): number;
  openSocket(url: string, subprotocols: string[]): Socket;
  /** The longest wait, from now, until the next try to open a socket. Fifteen seconds by default. */
  maxBackoffMs?(): number | undefined;
  /** Calls back on any sign that the device has slept or the network has changed. */
  watchWakes(onWake: () => void): Cancel;
}
