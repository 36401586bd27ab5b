import { TRASH_LIFETIME_MS } from "@rejoin/protocol";
import { createDatabase, failTest, ManualClock } from "@rejoin/testing";
import { stopAll } from "@rejoin/turns";
import { expect, test } from "vitest";
import { newConversation, openStore } from "../../../packages/store/test/open-store.ts";
import { sweepTrash } from "../src/trash-sweep.ts";

test("two servers that wake from a long sleep delete what has expired, and nothing that was restored", async () => {
  const [location, clock] = [{ url: await createDatabase() }, new ManualClock()];
  const stores = [await openStore(location, clock), await openStore(location, clock)];
  const [store] = stores;
  const [expired, again] = [await newConversation(store), await newConversation(store)];
  for (const access of [expired, again]) await store.trash.add(access, stopAll);
  const stops = stores.map((one) => sweepTrash(one, clock, failTest));

  clock.jump(TRASH_LIFETIME_MS - 1);
  expect(await store.trash.deleteExpired()).toBe(0);
  await store.trash.takeOut(again);
  await store.trash.add(again, stopAll);
  clock.jump(1);
  clock.advance(0);
  for (const stop of stops) await stop();
  await expect(store.getConversation(expired)).rejects.toMatchObject({ code: "not_found" });
  expect(await store.trash.has(again.conversationId)).toBe(true);
  for (const one of stores) await one.close();
});
