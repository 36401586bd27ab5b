import { type Clock, Listeners, pause } from "@rejoin/protocol";
import { CLOSE_SUPERSEDED } from "../connection.ts";
import type { Socket } from "../platform.ts";
import { CLOSE_ABNORMAL, SocketEvents } from "./socket-events.ts";

/** A proxy can hold an upgrade for ever. */
const UPGRADE_PATIENCE_MS = 3000;
/** A proxy can also accept an upgrade and then pass nothing on. A server always has a frame to send within this time. */
const MUTE_MS = 5000;
const PROBE_PATIENCE_MS = 15_000;
const FIRST_PROBE_MS = 2000;
const MAX_PROBE_MS = 60_000;

export interface Openers {
  webSocket(): Socket;
  http(): Socket;
}

/** Gives a connection its sockets: websockets where they get through, and otherwise plain HTTP until they do. */
export class Transports {
  readonly changed = new Listeners();
  readonly #openers: Openers;
  readonly #clock: Clock;
  #areWebSocketsBlocked = false;
  /** A websocket that has answered a probe, for the socket that is opened next. */
  #proven: Socket | undefined;

  constructor(openers: Openers, clock: Clock) {
    this.#openers = openers;
    this.#clock = clock;
  }

  get areWebSocketsBlocked(): boolean {
    return this.#areWebSocketsBlocked;
  }

  open(): Socket {
    const events = new SocketEvents();
    const closed = new AbortController();
    const { signal } = closed;
    let chosen: Socket | null = null;
    const end = (code: number): void => {
      events.emit("close", { code });
      closed.abort();
    };
    void this.#choose(signal).then((socket) => {
      if (!socket) return end(CLOSE_ABNORMAL);
      if (signal.aborted) return socket.close();
      chosen = socket;
      signal.addEventListener("abort", () => socket.close());
      socket.addEventListener("message", ({ data }) => events.emit("message", { data }));
      socket.addEventListener("close", ({ code }) => end(code));
      if (this.#areWebSocketsBlocked) void this.#probe(signal).then(() => end(CLOSE_SUPERSEDED));
      else this.#watchForMute(socket, signal);
      events.emit("open");
    });
    return {
      send: (text) => chosen?.send(text),
      close: () => closed.abort(),
      addEventListener: events.addEventListener,
    };
  }

  async #choose(signal: AbortSignal): Promise<Socket | null> {
    const { webSocket, http } = this.#openers;
    const proven = this.#proven;
    this.#proven = undefined;
    if (proven) return proven;
    if (this.#areWebSocketsBlocked) return this.#until("open", http(), signal);

    const first = webSocket();
    const upgrade = this.#until("open", first, signal);
    const settled = new AbortController();
    void upgrade.then(() => settled.abort());
    await pause(this.#clock, UPGRADE_PATIENCE_MS, settled.signal);
    const isSlow = !settled.signal.aborted;
    if (!isSlow && ((await upgrade) || signal.aborted)) return upgrade;

    const link = http();
    const standIn = this.#until("open", link, signal);
    // If the server is only busy, the link is as slow as the upgrade, and the upgrade wins because it was asked for first.
    const winner = await Promise.race([standIn, upgrade.then((socket) => socket ?? standIn)]);
    (winner === first ? link : first).close();
    if (winner !== link || signal.aborted) return winner;
    // The server may have been down for the websocket and back for the link, so a refused websocket gets a second try.
    const second = isSlow ? null : await this.#until("open", webSocket(), signal, UPGRADE_PATIENCE_MS);
    if (second) link.close();
    else if (!signal.aborted) this.#setBlocked(true);
    return second ?? link;
  }

  /** Resolves once a websocket has carried a frame each way, or the signal aborts. */
  async #probe(signal: AbortSignal): Promise<void> {
    for (let waitMs = FIRST_PROBE_MS; ; waitMs = Math.min(2 * waitMs, MAX_PROBE_MS)) {
      await pause(this.#clock, waitMs, signal);
      if (signal.aborted) return;
      const socket = this.#openers.webSocket();
      socket.addEventListener("open", () => socket.send(JSON.stringify({ type: "ping" })));
      if (!(await this.#until("message", socket, signal, PROBE_PATIENCE_MS))) continue;
      if (signal.aborted) return socket.close();
      this.#proven = socket;
      return this.#setBlocked(false);
    }
  }

  /** A device that slept right after the upgrade looks the same, and is put right by the first probe. */
  #watchForMute(socket: Socket, signal: AbortSignal): void {
    const cancel = this.#clock.after(MUTE_MS, () => this.#setBlocked(true));
    signal.addEventListener("abort", cancel);
    socket.addEventListener("message", () => {
      cancel();
      if (!signal.aborted) this.#setBlocked(false);
    });
  }

  /** Null, with the socket closed, if the event does not come. */
  #until(type: "open" | "message", socket: Socket, signal: AbortSignal, patienceMs?: number): Promise<Socket | null> {
    return new Promise((resolve) => {
      let isSettled = false;
      const settle = (outcome: Socket | null): void => {
        if (isSettled) return;
        isSettled = true;
        cancel?.();
        signal.removeEventListener("abort", giveUp);
        if (!outcome) socket.close();
        resolve(outcome);
      };
      const giveUp = (): void => settle(null);
      const cancel = patienceMs === undefined ? undefined : this.#clock.after(patienceMs, giveUp);
      signal.addEventListener("abort", giveUp);
      socket.addEventListener("error", () => {});
      socket.addEventListener("close", giveUp);
      socket.addEventListener(type as "open", () => settle(socket));
    });
  }

  #setBlocked(areBlocked: boolean): void {
    if (areBlocked === this.#areWebSocketsBlocked) return;
    this.#areWebSocketsBlocked = areBlocked;
    this.changed.emit();
  }
}
