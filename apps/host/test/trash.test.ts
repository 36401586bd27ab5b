import { stopAll } from "@rejoin/turns";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

test("a coding agent at work is shut down, and nothing runs until the queue is released", async () => {
  const { store, queue, create } = await startCoding();
  const chat = await create();
  (await chat.prompt("Build it")).say("Started");
  await expect.poll(chat.texts).toContain("Started");
  const queued = await chat.send("Later");
  await store.trash.add(chat.access, stopAll);
  await expect.poll(chat.turns).toMatchObject([
    { status: "cancelled", stopping: false, error: null },
    { status: "queued", held: true },
  ]);
  await expect.poll(async () => (await chat.status()).process).toBeNull();
  const unprompted = { conversationId: chat.id, turnId: "own", now: 0, since: 0 };
  await expect(queue.openUnprompted(unprompted)).rejects.toMatchObject({ code: "not_found" });

  await store.trash.takeOut(chat.access);
  expect(await chat.turns()).toMatchObject([{ status: "cancelled" }, { status: "queued", held: true }]);
  await queue.release(chat.access, queued);
  await expect.poll(async () => (await chat.turns())[1].status).not.toBe("queued");
});
