import { put, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { RejoinBackend } from "../src/index.ts";
import { startClient } from "./test-client.ts";

const HOUR_MS = 3_600_000;
let server;
beforeAll(async () => {
  server = await TestServer.start();
});
afterAll(() => server.destroy());

async function following(backend = new RejoinBackend(server)) {
  const id = crypto.randomUUID();
  const app = { calls: 0, isDown: false };
  const getToken = async () => {
    app.calls++;
    if (app.isDown) throw new Error("The app's backend is down.");
    return backend.createToken(id);
  };
  const rig = await startClient(server, { token: null, getToken });
  const view = rig.view(id);
  await view.untilShown([]);
  return { ...rig, ...view, id, app };
}

test.each([
  ["went on", true],
  ["stopped", false],
])("after a sleep in which its clock %s, a client takes one new token and catches up", async (_, clockRuns) => {
  const { id, app, clock, goOffline, comeBack, untilShown, client } = await following();
  await goOffline();
  await server.write(id, put("m", "while asleep"));
  await server.advanceClock(HOUR_MS);
  if (clockRuns) clock.jump(HOUR_MS);
  comeBack();
  if (!clockRuns) {
    await expect.poll(() => app.calls).toBe(2);
    client.connection.wake();
  }
  await untilShown(["while asleep"]);
  expect(app.calls).toBe(2);
});

test("a socket whose token runs out is replaced, once the app can give another", async () => {
  const { id, app, client, untilConnection, untilShown } = await following();
  app.isDown = true;
  await server.advanceClock(HOUR_MS);
  await untilConnection("offline");
  await server.write(id, put("m", "later"));
  app.isDown = false;
  client.connection.wake();
  await untilShown(["later"]);
});

test("it is signed out only when a new token is refused too", async () => {
  const id = await server.create();
  const { client, untilConnection } = await startClient(server, {
    token: null,
    getToken: async () => "conversation.forged",
  });
  await expect(client.api.call("getConversation", { conversationId: id })).rejects.toMatchObject({
    code: "unauthenticated",
  });
  await untilConnection("signed-out");
});
