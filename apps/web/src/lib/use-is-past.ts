import { useSyncExternalStore } from "react";

/** Polled, since a timer stands still while a device sleeps. */
function everySecond(onTick: () => void): () => void {
  const timer = setInterval(onTick, 1000);
  return () => clearInterval(timer);
}

export function useIsPast(time: string | null): boolean {
  return useSyncExternalStore(everySecond, () => time !== null && Date.parse(time) <= Date.now());
}
