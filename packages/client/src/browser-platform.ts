import { type Cancel, repeat, systemClock } from "@rejoin/protocol";
import type { Platform } from "./platform.ts";

const TICK_MS = 500;
/** A laptop that sleeps with the tab in front may fire no event at all. A tick this late gives it away. */
const SLEPT_MS = 5000;
/** Nothing tells a page that its server is back, and someone is waiting for that. */
const WATCHED_BACKOFF_MS = 1000;

const isWatched = (): boolean =>
  typeof document !== "undefined" && document.visibilityState === "visible" && navigator.onLine;

function watchWakes(onWake: () => void): Cancel {
  // A worker, or Node.
  if (typeof document === "undefined") return () => {};
  const wakeIfVisible = (): void => {
    if (document.visibilityState === "visible") onWake();
  };
  const listening = new AbortController();
  const { signal } = listening;
  for (const type of ["online", "offline", "pageshow"]) window.addEventListener(type, onWake, { signal });
  document.addEventListener("resume", onWake, { signal });
  document.addEventListener("visibilitychange", wakeIfVisible, { signal });

  let lastTick = Date.now();
  const stopTicking = repeat(systemClock, TICK_MS, () => {
    // A hidden tab's ticks are always late, and mean nothing.
    if (Date.now() - lastTick > SLEPT_MS) wakeIfVisible();
    lastTick = Date.now();
  });
  return () => {
    listening.abort();
    stopTicking();
  };
}

export const browserPlatform: Platform = {
  clock: systemClock,
  random: Math.random,
  openSocket: (url, subprotocols) => new WebSocket(url, subprotocols),
  maxBackoffMs: () => (isWatched() ? WATCHED_BACKOFF_MS : undefined),
  watchWakes,
};
