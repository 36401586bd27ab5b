import { expect } from "@playwright/test";

/** All that the browser's storage holds, outside the page's own files. */
export const stored = (page) =>
  page.evaluate(async () => {
    const settled = (request) =>
      new Promise((resolve) => request.addEventListener("success", resolve)).then(() => request.result);
    const found = [{ ...localStorage }];
    for (const { name } of await indexedDB.databases()) {
      const db = await settled(indexedDB.open(name));
      for (const store of db.objectStoreNames)
        found.push(await settled(db.transaction(store).objectStore(store).getAll()));
      db.close();
    }
    for (const name of await caches.keys()) found.push((await (await caches.open(name)).keys()).map(({ url }) => url));
    return JSON.stringify(found);
  });

export const untilStored = (page, text) => expect.poll(() => stored(page)).toContain(text);
