import { MAX_STARS } from "@rejoin/protocol";
import { createDatabase, put, remove, runSql } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { newConversation, openStore } from "./open-store.ts";

test("the limit counts neither a star that is set again nor one whose message is gone", async () => {
  const url = await createDatabase();
  const store = await openStore({ url });
  onTestFinished(() => store.close());
  const access = await newConversation(store);
  for (let first = 0; first < MAX_STARS; first += 100)
    await store.write(access, { ops: Array.from({ length: 100 }, (_, nth) => put(`m${first + nth}`, "text")) });
  await runSql(
    url,
    "insert into stars (conversation_id, user_id, message_id) select conversation_id, 'owner', id from messages",
  );
  await store.write(access, { ops: [put("extra", "text")] });

  await store.setStarred(access, "m0", true);
  await expect(store.setStarred(access, "extra", true)).rejects.toMatchObject({ code: "too_large" });
  await store.write(access, { ops: [remove("m0")] });
  await store.setStarred(access, "extra", true);
  expect(await runSql(url, "select from stars where message_id = 'extra'")).toHaveLength(1);
});
