import { append, begin, createDatabase, edit, failTest, finish, ManualClock, put, texts } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { Store } from "../src/index.ts";
import { newConversation, openStore } from "./open-store.ts";

async function twoStores() {
  const url = await createDatabase();
  const stores = [await openStore({ url }), await openStore({ url })];
  onTestFinished(() => Promise.all(stores.map((store) => store.close())));
  const access = await newConversation(stores[0]);
  const [here, there] = stores.map(
    (store) =>
      (...ops) =>
        store.write(access, { ops }),
  );
  return { stores, access, here, there, read: async () => (await stores[0].readMessages(access, { limit: 9 })).rows };
}

test("a write is not decided on what another process has changed since", async () => {
  const { stores, access, here, there, read } = await twoStores();
  await here(begin("m"));
  await here(append("m", "a"));
  await there(append("m", "b"));
  await here(append("m", "c"), finish("m"));
  expect(texts(await read())).toEqual(["abc"]);

  await here(begin("n"));
  await stores[1].deleteConversation(access);
  await expect(here(append("n", "x"))).rejects.toMatchObject({ code: "not_found" });
});

test("a message that is no longer remembered is not taken for a new one", async () => {
  const { here, read } = await twoStores();
  await here(put("old", "first"));
  await here(put("other", "second"));
  await here(put("old", "edited"));
  await here(edit("other", { data: { a: 1 } }));
  expect(await read()).toMatchObject([
    { ordinal: 1, promptIndex: 1, text: "edited" },
    { ordinal: 2, text: "second", data: { a: 1 } },
  ]);
});

test("a stream's appends are gathered into one piece, and a lone writer never waits", async () => {
  const clock = new ManualClock();
  const store = await Store.open({
    location: { url: await createDatabase() },
    clock,
    maxGatherMs: 70,
    onError: failTest,
  });
  await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  const access = await newConversation(store);
  const write = (op) => store.write(access, { ops: [op] });
  // The clock stands still, so any wait would be for ever.
  for (const op of [begin("m"), append("m", "a"), append("m", "b")]) await write(op);

  const pieces = [];
  store.events.committed.add(({ entries }) => pieces.push(entries[0].change.text));
  await Promise.all([..."cde"].map((text) => write(append("m", text))));
  await expect.poll(() => clock.pending).toHaveLength(1);
  const rest = [..."fg"].map((text) => write(append("m", text)));
  const afterATick = (read) => () => {
    clock.advance(8);
    return read();
  };
  await expect.poll(afterATick(() => pieces.at(-1))).toBe("fg");
  await Promise.all(rest);
  await expect.poll(afterATick(() => clock.pending)).toEqual([]);
  await store.close();
});
