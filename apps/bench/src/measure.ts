import { setTimeout as sleep } from "node:timers/promises";
import pidusage from "pidusage";

/** How long to wait before measuring an idle process. By then V8 has made the collection that follows going quiet. */
export const IDLE_SETTLE_MS = 30_000;

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}

/** Takes a sample, waits, and takes another, until `work` has ended. */
export async function sampleDuring(
  work: Promise<unknown>,
  intervalMs: number,
  sample: () => Promise<number>,
): Promise<number[]> {
  let hasEnded = false;
  const ended = work.finally(() => {
    hasEnded = true;
  });
  const samples: number[] = [];
  while (!hasEnded) {
    samples.push(await sample());
    await Promise.race([ended, sleep(intervalMs)]);
  }
  await ended;
  return samples;
}

/** Resident, in MB. Zero for a process that has ended. */
export function memoryOf(pid: number): Promise<number> {
  return pidusage(pid).then(
    ({ memory }) => memory / 1e6,
    () => 0,
  );
}

/** The same, in MiB. */
export async function mebibytesOf(pid: number): Promise<number> {
  return ((await memoryOf(pid)) * 1e6) / 2 ** 20;
}

/** In milliseconds, over all of its threads. */
export async function cpuTimeOf(pid: number): Promise<number> {
  return (await pidusage(pid)).ctime;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}
