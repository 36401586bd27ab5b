import { expect, test } from "vitest";
import { startGateway } from "./test-gateway.ts";

test("a socket that subscribes faster than the database answers is not read until it has", async () => {
  const { gateway, id } = await startGateway();
  let isPaused = false;
  const peer = {
    bufferedBytes: 0,
    send() {},
    close() {},
    pause() {
      isPaused = true;
    },
    resume() {
      isPaused = false;
    },
  };
  const session = gateway.accept(peer, { userId: "owner", credentialId: null });

  // Each replaces the last, so the limit on subscriptions never applies, though each has asked the database.
  let taken = 0;
  for (; taken < 2000 && !isPaused; taken++) {
    session.receive(JSON.stringify({ type: "subscribe", sub: "same", conversationId: id }));
  }
  expect(taken).toBeLessThan(600);
  await expect.poll(() => isPaused).toBe(false);
});
