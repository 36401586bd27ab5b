import { systemClock } from "@rejoin/protocol";
import { put } from "@rejoin/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DATABASES, newConversation, openStore } from "./open-store.ts";

describe.each(Object.keys(DATABASES))("%s", (name) => {
  let database, store;
  const ids = async (q, filter) => {
    await expect.poll(() => store.search.index.unindexed("owner"), { timeout: 120_000 }).toBe(0);
    return (await store.search.find("owner", { q, limit: 50, ...filter })).hits.map(({ messageId }) => messageId);
  };
  const holding = async (ops) => store.write(await newConversation(store), { ops });

  beforeAll(async () => {
    database = await DATABASES[name]();
    store = await openStore(database.location, systemClock);
    await store.search.index.start();
    await holding([put("old", "echidna")]);
  });
  afterAll(async () => {
    await store.close();
    database.cleanUp();
  });

  test("keeps its order among more conversations than the index is asked about step by step", async () => {
    const accesses = [];
    for (let n = 0; n < 1250; n++) accesses.push(await newConversation(store));
    // In one instant, so that their order is that of their creation.
    const at = new Date(Date.now() + 60_000);
    const fill = (n) => (changeset) => {
      const text = n % 25 ? "filler" : n > 50 ? "numbered filler" : "numbered ancient filler";
      for (const op of [put(`n${n}`, text), put("a", "filler"), put("b", "filler")]) changeset.apply(op, "writer");
      changeset.noteReading({ reading: null, createdAt: at, updatedAt: at });
    };
    await Promise.all(accesses.map((access, n) => store.mutate({ ...access, needs: {}, apply: fill(n) })));

    const expected = Array.from({ length: 50 }, (_, n) => `n${1225 - 25 * n}`);
    for (const q of ["numbered", "numbered fil"]) {
      for (const limit of [36, 49, 200]) expect(await ids(q, { limit })).toEqual(expected.slice(0, limit));
    }
    expect([await ids("ancient"), await ids("echidna fil")]).toEqual([["n50", "n25", "n0"], []]);
    await Promise.all(accesses.map((access) => store.deleteConversation(access)));
  });

  test("a message with more words than the index can hold is found by those that fit", async () => {
    await holding([put("huge", Array.from({ length: 200_000 }, (_, n) => `word${n}`).join(" "))]);
    expect(await ids("word5000 ")).toEqual(["huge"]);
  });
});
