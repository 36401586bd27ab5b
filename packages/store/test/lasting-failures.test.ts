import { systemClock } from "@rejoin/protocol";
import { createDatabase, put, runSql } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { newConversation, openStore } from "./open-store.ts";

async function openAfter(sql) {
  const url = await createDatabase();
  const logged = [];
  const store = await openStore({ url }, systemClock, (error) => logged.push(error.cause.code));
  onTestFinished(() => store.close());
  await runSql(url, sql);
  return { store, logged };
}

test("a SQL error that no retry can mend is logged, and is not offered for a retry", async () => {
  const { store, logged } = await openAfter("alter table messages add check (text <> 'no'); drop table settings");
  const failure = { code: "internal_error", status: 500, retryable: false };
  await expect(store.write(await newConversation(store), { ops: [put("m", "no")] })).rejects.toMatchObject(failure);
  await expect(store.settings.get("model")).rejects.toMatchObject(failure);
  expect(logged).toEqual(["23514", "42P01"]);
});

test("a conversation that cannot be indexed is given up, and holds up no other", async () => {
  const { store } = await openAfter("alter table search_entries add check (conversation_id <> 'b')");
  for (const id of ["a", "b", "c"])
    await store.write(await newConversation(store, { id }), { ops: [put("m", "quokka")] });
  await store.search.index.start();
  await expect.poll(() => store.search.index.unindexed("owner")).toBe(0);
  const { hits } = await store.search.find("owner", { q: "quokka", limit: 5 });
  expect(hits.map(({ conversationId }) => conversationId).sort()).toEqual(["a", "c"]);
});
