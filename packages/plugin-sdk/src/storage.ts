import { call } from "./host.ts";

/** Shared by the reads that are made meanwhile, so that a list can ask for a key in each of its rows. */
let reading: Promise<Map<string, unknown>> | null = null;

function write(key: string, value: unknown): Promise<void> {
  reading = null;
  return call({ method: "writeStorage", key, value });
}

/** JSON values for this plugin and user, the same on every device and in every conversation. */
export const storage = {
  async get<Value>(key: string): Promise<Value | undefined> {
    reading ??= call<object>({ method: "readStorage" })
      .then((values) => new Map(Object.entries(values)))
      .finally(() => {
        reading = null;
      });
    return (await reading).get(key) as Value | undefined;
  },
  set: write,
  remove: (key: string): Promise<void> => write(key, undefined),
};
