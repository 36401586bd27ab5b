import { HEARTBEAT_MS } from "@rejoin/protocol";
import { put } from "@rejoin/testing";
import { expect, test } from "vitest";
import { startGateway } from "./test-gateway.ts";

function connectPeer(gateway) {
  const peer = {
    isPaused: false,
    sent: [],
    bufferedBytes: 0,
    send: (text) => peer.sent.push(JSON.parse(text)),
    close() {},
    pause: () => Object.assign(peer, { isPaused: true }),
    resume: () => Object.assign(peer, { isPaused: false }),
  };
  return { peer, session: gateway.accept(peer, { userId: "owner", credentialId: null }) };
}

test("a socket that subscribes faster than the database answers is not read until it has", async () => {
  const { gateway, id } = await startGateway();
  const { peer, session } = connectPeer(gateway);

  // Each replaces the last, so the limit on subscriptions never applies, though each has asked the database.
  let taken = 0;
  for (; taken < 2000 && !peer.isPaused; taken++) {
    session.receive(JSON.stringify({ type: "subscribe", sub: "same", conversationId: id }));
  }
  expect(taken).toBeLessThan(600);
  await expect.poll(() => peer.isPaused).toBe(false);
});

test("a socket that floods junk gets every error, and is then not read for a time in proportion", async () => {
  const { gateway, clock, id } = await startGateway();
  const { peer, session } = connectPeer(gateway);
  const sendJunk = (count) => {
    for (let sent = 0; sent < count; sent++) session.receive("junk");
  };

  sendJunk(3000);
  clock.advance(HEARTBEAT_MS);
  sendJunk(3000);
  expect(peer.isPaused).toBe(false);

  // Frames that were read before the pause still arrive, and the answer to one of them must not end it.
  sendJunk(6000);
  session.receive(JSON.stringify({ type: "write", id: "w", conversationId: id, ops: [put("m", "")] }));
  await expect.poll(() => peer.sent.at(-1).type).toBe("written");
  expect(peer.sent.filter(({ type }) => type === "error")).toHaveLength(12_000);
  expect(peer.isPaused).toBe(true);
  clock.advance(HEARTBEAT_MS);
  expect(peer.isPaused).toBe(true);
  clock.advance(HEARTBEAT_MS);
  expect(peer.isPaused).toBe(false);
});
