import { createDatabase, ManualClock, PostgresProxy, put } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { PROBE_MS } from "../src/hints.ts";
import { newConversation, openStore } from "./open-store.ts";

test("a listening connection that dies silently is replaced, and hints are heard again", async () => {
  const url = await createDatabase();
  const [proxy, clock] = [await PostgresProxy.start(url), new ManualClock()];
  const [writer, listener] = [await openStore({ url }), await openStore({ url: proxy.url }, clock)];
  onTestFinished(() => Promise.all([writer.close(), listener.close()]).then(() => proxy.close()));
  await listener.hints.start();
  await expect.poll(() => listener.hints.isHearing).toBe(true);
  const heard = [];
  listener.hints.heard.add((hint) => heard.push(hint));

  proxy.silenceListeners();
  // One probe goes unheard, and the next finds that out.
  for (const listens of [1, 2]) {
    clock.advance(PROBE_MS);
    await expect.poll(() => clock.pending).toContain(PROBE_MS);
    expect(proxy.listens).toBe(listens);
  }
  expect(heard.splice(0)).toMatchObject([{ changed: "all" }]);

  const access = await newConversation(writer);
  await writer.write(access, { ops: [put("m", "heard")] });
  await expect.poll(() => heard).toContainEqual(expect.objectContaining({ changed: [access.conversationId] }));
});
