export type Cancel = () => void;

/** Time, passed in wherever it matters so that tests can drive it. */
export interface Clock {
  now(): number;
  after(ms: number, callback: () => void): Cancel;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as the signal aborts. */
export function pause(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      cancel();
      signal.removeEventListener("abort", finish);
      resolve();
    };
    const cancel = clock.after(ms, finish);
    signal.addEventListener("abort", finish);
    if (signal.aborted) finish();
  });
}

/** Runs a task again and again, `ms` after the end of its last run. The task handles its own errors. */
export function repeat(clock: Clock, ms: number, task: () => void | Promise<void>): Cancel {
  let stopped = false;
  const run = async (): Promise<void> => {
    const running = task();
    if (running) await running;
    if (!stopped) cancel = clock.after(ms, run);
  };
  let cancel = clock.after(ms, run);
  return () => {
    stopped = true;
    cancel();
  };
}
