import { FaultProxy, ManualClock, texts } from "@rejoin/testing";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { memoryStorage, RejoinClient } from "../src/index.ts";

export { memoryStorage };

/** The real client, reaching a real server through a faulty link. Its timers fire only when the test says so. */
export async function startClient(
  server,
  { outbox = memoryStorage(), token = server.token, blocksSockets = false, ...options } = {},
) {
  const proxy = await FaultProxy.start(server.url);
  proxy.blocksSockets = blocksSockets;
  const clock = new ManualClock();
  const openSocket = (url, protocols) => new WebSocket(url, protocols);
  const platform = { clock, random: () => 0, openSocket, watchWakes: () => () => {} };
  const client = new RejoinClient({ url: proxy.url, token, platform, outbox, ...options });
  client.start();
  onTestFinished(() => {
    client.stop();
    proxy.close();
  });
  const untilConnection = (status) => expect.poll(() => client.connection.status).toBe(status);
  return {
    client,
    clock,
    proxy,
    untilConnection,
    async goOffline() {
      proxy.cut();
      await untilConnection("offline");
    },
    comeBack() {
      proxy.restore();
      client.connection.wake();
    },
    /** Asks for a heartbeat, and waits for it. */
    async heartbeat() {
      // Any frame would put it back online.
      let isHeard = false;
      const stop = client.connection.frames.add(({ type }) => {
        isHeard ||= type === "heads";
      });
      client.connection.send({ type: "ping" });
      await expect.poll(() => isHeard).toBe(true);
      stop();
    },
    view(id) {
      const unmount = client.view(id);
      const sync = client.conversation(id);
      const shown = () => texts(sync.snapshot?.messages.rows ?? []);
      return {
        sync,
        unmount,
        shown,
        untilPhase: (phase) => expect.poll(() => sync.status.phase).toBe(phase),
        untilShown: (expected) => expect.poll(() => [sync.status.phase, shown()]).toEqual(["live", expected]),
      };
    },
  };
}
