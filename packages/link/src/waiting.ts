import type { Listeners } from "@rejoin/protocol";

/** Resolves at the next event, or as soon as the signal aborts. */
export function nextOrAbort(events: Listeners, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      stop();
      signal.removeEventListener("abort", finish);
      resolve();
    };
    const stop = events.add(finish);
    signal.addEventListener("abort", finish);
    if (signal.aborted) finish();
  });
}
