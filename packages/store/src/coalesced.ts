import pLimit from "p-limit";

/**
 * Makes a task run one at a time. Everyone who calls during a run shares the next run. So a caller never gets a result
 * that was read before it asked, and any number of calls costs at most one more run.
 */
export function coalesced<Result>(task: () => Promise<Result>): () => Promise<Result> {
  const oneAtATime = pLimit(1);
  let next: Promise<Result> | null = null;
  return () => {
    next ??= oneAtATime(() => {
      next = null;
      return task();
    });
    return next;
  };
}

/** The same for a read by key. Each run reads all the keys that were asked for since the last run began. */
export function batched<Value>(
  read: (keys: string[]) => Promise<Map<string, Value>>,
): (key: string) => Promise<Value | undefined> {
  const waiting = new Set<string>();
  const readWaiting = coalesced(() => {
    const keys = [...waiting];
    waiting.clear();
    return read(keys);
  });
  return async (key) => {
    waiting.add(key);
    return (await readWaiting()).get(key);
  };
}
