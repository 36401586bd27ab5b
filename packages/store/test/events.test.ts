import { append, begin, createDatabase, failTestUnless } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { newConversation, openStore } from "./open-store.ts";

const NAMES = ["committed", "relisted", "deleted", "trashed", "turnEnded", "permissionAsked"];
const turn = (status) => ({ type: "turn.put", turn: { id: "t", status } });

async function open(onError) {
  const store = await openStore({ url: await createDatabase() }, undefined, onError);
  onTestFinished(() => store.close());
  const heard = [];
  for (const name of NAMES) store.events[name].add(() => heard.push(name));
  const eventsOf = async (work) => {
    await work;
    return heard.splice(0);
  };
  return { store, eventsOf };
}

test("each change is heard under its own name, and under no other", async () => {
  const { store, eventsOf } = await open();
  const access = await newConversation(store);
  expect(await eventsOf()).toEqual(["relisted"]);

  const write = (...ops) => eventsOf(store.write(access, { ops }));
  expect(await write(turn("running"), begin("m"))).toEqual(["committed", "relisted"]);
  expect(await write(append("m", "word"))).toEqual(["committed"]);
  const request = { id: "p", role: "assistant", kind: "permission", status: "streaming" };
  expect(await write({ type: "message.put", message: request })).toEqual(["committed", "relisted", "permissionAsked"]);
  expect(await write(turn("completed"))).toEqual(["committed", "relisted", "turnEnded"]);
  expect(await eventsOf(store.trash.add(access, () => {}))).toEqual(["committed", "relisted", "trashed"]);
  expect(await eventsOf(store.deleteConversation(access))).toEqual(["committed", "relisted", "deleted"]);
});

test("a listener that throws fails neither the write nor the events after it", async () => {
  const { store, eventsOf } = await open(failTestUnless(/broken listener/));
  const access = await newConversation(store);
  store.events.committed.add(() => {
    throw new Error("A broken listener");
  });
  expect(await eventsOf(store.deleteConversation(access))).toContain("deleted");
});
