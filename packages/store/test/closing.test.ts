import { expect, onTestFinished, test } from "vitest";
import { DATABASES, openStore } from "./open-store.ts";

test.for(Object.keys(DATABASES))("closing %s lets the work in hand finish, to its last step", async (name) => {
  const { location, cleanUp } = await DATABASES[name]();
  onTestFinished(cleanUp);
  const store = await openStore(location);
  // More than a pool has connections, so that some are still waiting for one.
  const tasks = Array.from({ length: 12 }, async (_, n) => {
    await store.settings.set(`key${n}`, n);
    return store.settings.get(`key${n}`);
  });
  const [values] = await Promise.all([Promise.all(tasks), store.close()]);
  expect(values).toEqual([...tasks.keys()]);
});
