import {
  MAX_INPUT_LENGTH,
  MAX_TERMINAL_SIZE,
  PANE_SOCKET_PREFIX,
  PaneFrame,
  type TerminalSize,
  type ViewerFrame,
} from "@rejoin/protocol";
import type { ApiOptions } from "./api.ts";
import { Connection, socketAddress } from "./connection.ts";
import type { Platform } from "./platform.ts";

/** Whatever shows a pane. `onDrawn` is what lets the server send more. */
export interface PaneDisplay {
  /** Starts afresh, at this size. */
  redraw(size: TerminalSize, data: string, onDrawn: () => void): void;
  write(data: string, onDrawn: () => void): void;
  resize(size: TerminalSize): void;
  /** Final. With no error, the pane has been closed. */
  end(error: string | null): void;
}

/** Keeps a display current with a pane, on a socket of its own, so that the chat never waits behind its output. */
export class PaneLink {
  readonly connection: Connection<PaneFrame, ViewerFrame>;
  #size: TerminalSize | undefined;

  constructor(platform: Platform, server: ApiOptions, paneId: string, display: PaneDisplay) {
    const address = socketAddress(server, PANE_SOCKET_PREFIX + encodeURIComponent(paneId));
    const connection = new Connection<PaneFrame, ViewerFrame>(platform, ...address, PaneFrame);
    this.connection = connection;
    let sockets = 0;
    const acknowledger = ({ length }: string): (() => void) => {
      const socket = sockets;
      return () => socket === sockets && connection.send({ type: "ack", length });
    };
    connection.opened.add(() => {
      sockets++;
      if (this.#size) this.resize(this.#size);
    });
    connection.frames.add((frame) => {
      if (frame.type === "screen") display.redraw(frame, frame.data, acknowledger(frame.data));
      else if (frame.type === "output") display.write(frame.data, acknowledger(frame.data));
      else if (frame.type === "size") display.resize(frame);
      else if (frame.type === "ended") {
        this.stop();
        display.end(frame.error);
      }
    });
  }

  start(): void {
    this.connection.start();
  }

  stop(): void {
    this.connection.stop();
  }

  /** What is typed with no link is dropped: sent later, it could land in another program. */
  type(keys: string): void {
    for (const [data] of keys.matchAll(new RegExp(`.{1,${MAX_INPUT_LENGTH / 2}}`, "gsu"))) {
      this.connection.send({ type: "input", data });
    }
  }

  /** Says how much room there is. A display that has none is not counted. */
  resize({ cols, rows }: TerminalSize): void {
    if (!(cols >= 2 && rows >= 1)) return;
    this.#size = { cols: Math.min(cols, MAX_TERMINAL_SIZE.cols), rows: Math.min(rows, MAX_TERMINAL_SIZE.rows) };
    this.connection.send({ type: "resize", ...this.#size });
  }
}
