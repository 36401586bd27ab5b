import type { Clock } from "@rejoin/protocol";

/** How many times a recovery that fails is tried again before the reader is told. */
export const MAX_RETRIES = 3;
const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 15_000;
const MAX_PATIENCE_DOUBLINGS = 5;
const REQUEST_PATIENCE_MS = 15_000;
/** Quick failures count too, and a few of those must not leave a lost reply waited for over minutes. */
const MAX_REQUEST_DOUBLINGS = 2;
const EXPIRY_MARGIN_MS = 15_000;

/** How long to wait after some failures in a row. The jitter spreads out clients that all failed together. */
export function backoffMs(failures: number, random: () => number, maxMs = MAX_BACKOFF_MS): number {
  return (Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), maxMs) * (1 + random())) / 2;
}

/** How long to wait for an answer. It grows with each failure, so that a large one gets through a slow link. */
export function patienceMs(baseMs: number, failures: number): number {
  return baseMs * 2 ** Math.min(failures, MAX_PATIENCE_DOUBLINGS);
}

/** When to stop using a token: early enough that it does not expire on its way. No two clocks are ever compared. */
export function expiryOf(clock: Clock, expiresIn: number): number {
  return clock.now() + expiresIn * 1000 - EXPIRY_MARGIN_MS;
}

/** A request's signal, and what it calls whenever some of its reply has come. */
export interface Patience {
  signal: AbortSignal;
  onProgress(): void;
}

/** Gives up on a request once it has been silent for that long, however long it takes in all. */
export async function unlessSilent<Reply>(
  timers: Pick<Clock, "after">,
  silenceMs: number,
  send: (patience: Patience) => Promise<Reply>,
  unwanted?: AbortSignal,
): Promise<Reply> {
  const giveUp = new AbortController();
  const abort = (): void => giveUp.abort();
  let cancel = timers.after(silenceMs, abort);
  const onProgress = (): void => {
    cancel();
    cancel = timers.after(silenceMs, abort);
  };
  unwanted?.addEventListener("abort", abort);
  try {
    unwanted?.throwIfAborted();
    return await send({ signal: giveUp.signal, onProgress });
  } finally {
    cancel();
    unwanted?.removeEventListener("abort", abort);
  }
}

/** `extraMs` is for a request that has much to send, of which `fetch` reports no progress. */
export type Requester = <Reply>(send: (patience: Patience) => Promise<Reply>, extraMs?: number) => Promise<Reply>;

/** Makes HTTP requests, each of which is given up when patience runs out. Given a stay, they end with that too. */
export function requester(timers: Pick<Clock, "after"> & { signal?: AbortSignal }, failures: number): Requester {
  return (send, extraMs = 0) =>
    unlessSilent(
      timers,
      patienceMs(REQUEST_PATIENCE_MS, Math.min(failures, MAX_REQUEST_DOUBLINGS)) + extraMs,
      send,
      timers.signal,
    );
}
