/** Reads one key at once when idle. Keys that are asked for meanwhile share the next read, which begins after they were. */
export function batched<Value>(
  read: (keys: string[]) => Promise<Map<string, Value>>,
): (key: string) => Promise<Value | undefined> {
  let last: Promise<unknown> = Promise.resolve();
  let next: { keys: Set<string>; values: Promise<Map<string, Value>> } | undefined;
  return async (key) => {
    if (!next) {
      const keys = new Set<string>();
      const values = last.then(() => {
        next = undefined;
        return read([...keys]);
      });
      last = values.catch(() => {});
      next = { keys, values };
    }
    next.keys.add(key);
    return (await next.values).get(key);
  };
}
