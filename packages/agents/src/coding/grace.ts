import { setTimeout as sleep } from "node:timers/promises";

/** How long a process gets to save its work and go. It is real time, whatever clock the host is given. */
export const GRACE_MS = 2000;

/** Waits for `work`, but no longer than `ms`. It never fails. */
export function withinGrace(work: Promise<unknown>, ms = GRACE_MS): Promise<unknown> {
  return Promise.race([work.catch(() => {}), sleep(ms, null, { ref: false })]);
}
