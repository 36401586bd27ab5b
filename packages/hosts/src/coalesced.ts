/** Runs a task one at a time. All who ask during a run share the next, which begins after they asked. */
export function coalesced(task: () => Promise<void>): () => Promise<void> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | null = null;
  return () => {
    next ??= last.then(() => {
      next = null;
      return task();
    });
    last = next.catch(() => {});
    return next;
  };
}
