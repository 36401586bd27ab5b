// Whether a person is at the page. A visible page is not enough, since a desk can be left with its screen on.
import { Listeners } from "@rejoin/protocol";
import { useSyncExternalStore } from "react";

/** How long after their last touch a person is taken to be watching still. */
const PRESENT_MS = 30_000;
const TOUCHES = ["pointerdown", "pointermove", "click", "keydown", "wheel", "visibilitychange"];

/** `unattended` is visible, with no sign of anyone. */
type Presence = "present" | "unattended" | "hidden";

const changed = new Listeners();
let touchedAt = Number.NEGATIVE_INFINITY;
let timer: ReturnType<typeof setTimeout> | undefined;

function noteTouch(): void {
  touchedAt = Date.now();
  clearTimeout(timer);
  timer = setTimeout(() => {
    touchedAt = Number.NEGATIVE_INFINITY;
    changed.emit();
  }, PRESENT_MS);
  changed.emit();
}

export function watchPresence(): () => void {
  // A person opens a page, but it reloads itself after an upgrade.
  const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  if (load?.type !== "reload") noteTouch();
  const watching = new AbortController();
  const options = { capture: true, passive: true, signal: watching.signal };
  for (const type of TOUCHES) document.addEventListener(type, noteTouch, options);
  return () => watching.abort();
}

function presence(): Presence {
  if (document.hidden) return "hidden";
  // By the clock as well as the timer, which stands still while the machine sleeps.
  return Date.now() - touchedAt < PRESENT_MS ? "present" : "unattended";
}

export const usePresence = (): Presence => useSyncExternalStore(changed.add, presence);
