import { append, begin, createDatabase, put, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { follow } from "../src/index.ts";
import { startClient } from "./test-client.ts";

let servers;
beforeAll(async () => {
  const env = { REJOIN_DATABASE_URL: await createDatabase() };
  servers = [await TestServer.start(env), await TestServer.start(env)];
});
afterAll(() => Promise.all(servers.map((server) => server.destroy())));

test("with websockets blocked and each request sent to the other server, all goes on, and returns to a socket", async () => {
  const [server] = servers;
  const { token } = await server.api("POST", "/tokens", { label: "Both" });
  const id = await server.create({ title: "Before" });
  let requests = 0;
  const byTurns = (url, init) => fetch(servers[requests++ % 2].url + url.pathname + url.search, init);
  const { client, clock, proxy, view } = await startClient(server, { token, blocksSockets: true, fetch: byTurns });
  const { untilShown } = view(id);
  let title;
  const onReply = ({ conversations }) => ([{ title }] = conversations);
  follow(client.connection, { route: "listConversations", input: { ids: id }, onReply });
  await untilShown([]);
  const long = "x".repeat(200_000);
  await server.write(id, put("long", long), begin("m"));
  await server.write(id, append("m", "one"));
  await server.api("PATCH", `/conversations/${id}`, { title: "After" });
  await untilShown([long, "one"]);
  await expect.poll(() => title).toBe("After");
  expect([client.transports.areWebSocketsBlocked, proxy.socketsOpened]).toEqual([true, 0]);

  proxy.blocksSockets = false;
  clock.advance(2000);
  await expect.poll(() => proxy.fromServer.find(({ type }) => type === "subscribed")?.disposition).toBe("replay");
  await server.write(id, append("m", " two"));
  await untilShown([long, "one two"]);
  expect([client.transports.areWebSocketsBlocked, proxy.socketsOpened]).toEqual([false, 1]);
});

test("a websocket that opens and passes nothing counts as blocked", async () => {
  const [server] = servers;
  const { client, clock, proxy, view, untilConnection } = await startClient(server);
  proxy.tamper = () => null;
  const { untilShown } = view(await server.create());
  await untilConnection("online");
  clock.advance(12_000);
  await untilShown([]);
  expect(client.transports.areWebSocketsBlocked).toBe(true);
});

test("a link is its maker's alone, is closed by a repeated request, and ends with its credential", async () => {
  const [server] = servers;
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  const { linkId } = await server.api("POST", "/links");
  const ping = { action: "send", frames: ['{"type":"ping"}'] };
  const asGuest = await server.request("POST", `/links/${linkId}`, ping, { authorization: `Bearer ${token}` });
  const replies = [
    asGuest.body,
    await server.api("POST", `/links/${linkId}`, ping),
    await server.api("POST", `/links/${linkId}`, ping),
  ];
  expect(replies.map(({ isClosed }) => isClosed)).toEqual([true, false, true]);

  const { client, clock, untilConnection } = await startClient(server, { token, blocksSockets: true });
  await untilConnection("online");
  await server.api("DELETE", `/users/${user.id}`);
  await expect.poll(() => [clock.advance(1000), client.connection.status][1]).toBe("signed-out");
});
