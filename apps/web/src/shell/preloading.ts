import { useEffect } from "react";
import { OnDemand } from "../lib/on-demand.ts";

/** Long enough to leave the network to whatever the person came for. */
const PRELOAD_AFTER_MS = 1000;

export const extras = new OnDemand(() => import("./extras.ts"));
export const start = new OnDemand(() => import("../screens/start-screen.tsx"));

/** Fetches the extras and the start screen soon after a screen has become usable. */
export function usePreloading(isUsable: boolean): void {
  useEffect(() => {
    if (!isUsable) return undefined;
    const timer = setTimeout(() => {
      for (const code of [start, extras]) code.load();
    }, PRELOAD_AFTER_MS);
    return () => clearTimeout(timer);
  }, [isUsable]);
}
