import { createServer } from "node:http";
import { Store } from "@rejoin/store";
import { createDatabase, failTest, listenOnLoopback, ManualClock, TestSocket } from "@rejoin/testing";
import { onTestFinished } from "vitest";
import { Gateway, Grants, WebSocketEndpoint } from "../src/index.ts";

/** A gateway on real sockets and PostgreSQL, with one conversation, and a clock that the test moves. */
export async function startGateway() {
  const clock = new ManualClock();
  const options = { location: { url: await createDatabase() }, clock, onError: failTest };
  const store = await Store.open(options);
  const gateway = new Gateway({ ...options, store, grants: new Grants("key", clock) });
  const endpoint = new WebSocketEndpoint(gateway, clock);
  const http = createServer().on("upgrade", (request, socket, head) => {
    const { user, credential } = request.headers;
    endpoint.upgrade(request, socket, head, { userId: user, credentialId: credential || null });
  });
  const url = `http://127.0.0.1:${await listenOnLoopback(http)}`;
  onTestFinished(async () => {
    gateway.close();
    endpoint.close();
    http.close();
    await store.close();
  });

  await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  const { id } = await store.createConversation("owner", {});
  const access = { conversationId: id, userId: "owner" };
  const connect = (user = "owner", credential = "") => TestSocket.open(url, { user, credential });
  return {
    url: options.location.url,
    clock,
    store,
    gateway,
    id,
    access,
    connect,
    write: (...ops) => store.write(access, { ops }),
    /** The reply to a reader that has since gone away. */
    async leftBehind(fields = {}, conversationId = id) {
      const socket = await connect();
      const subscribed = await socket.subscribe(conversationId, fields);
      socket.ws.terminate();
      return subscribed;
    },
    /** Another process on the same database, whose commits this gateway is never told of. */
    async otherStore() {
      const other = await Store.open(options);
      onTestFinished(() => other.close());
      return other;
    },
  };
}
