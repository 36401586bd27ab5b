import type { Platform, Socket } from "@rejoin/client";
import { type Cancel, repeat, systemClock } from "@rejoin/protocol";
import { WebSocket } from "ws";

const TICK_MS = 2000;
/** Timers stand still while a machine sleeps, and the wall clock does not. */
const SLEPT_MS = 5000;

export interface Dialing {
  /** Undefined while there is nobody to dial. */
  findServer(): string | undefined;
  key: string;
  maxBackoffMs: number;
}

export function dialer({ findServer, key, maxBackoffMs }: Dialing): Platform {
  return {
    clock: systemClock,
    random: Math.random,
    maxBackoffMs: () => maxBackoffMs,
    watchWakes,
    openSocket(path) {
      const url = findServer();
      return url ? new WebSocket(new URL(path, url), { headers: { authorization: `Bearer ${key}` } }) : NEVER_OPENS;
    },
  };
}

const NEVER_OPENS: Socket = {
  send() {},
  close() {},
  addEventListener(type, listener) {
    if (type === "close") setImmediate(listener as (event: { code: number }) => void, { code: 1006 });
  },
};

function watchWakes(onWake: () => void): Cancel {
  let lastTick = Date.now();
  return repeat(systemClock, TICK_MS, () => {
    if (Date.now() - lastTick > TICK_MS + SLEPT_MS) onWake();
    lastTick = Date.now();
  });
}
