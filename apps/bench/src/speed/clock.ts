/** In milliseconds. Unlike `performance.now`, it has the same origin in every process of the machine. */
export function sharedNow(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}
