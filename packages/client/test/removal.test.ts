import { createDatabase, put, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startClient } from "./test-client.ts";

let server;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(() => server.destroy());

async function sharedWithGuest() {
  const id = await server.create();
  await server.write(id, put("m", "Shared words"));
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  const member = `/conversations/${id}/members/${user.id}`;
  const share = () => server.api("PUT", member, { access: "read" });
  await share();
  const guest = await startClient(server, { token });
  const open = guest.view(id);
  await open.untilShown(["Shared words"]);
  return { ...guest, id, open, share, unshare: () => server.api("DELETE", member) };
}

test.for(["open", "just left"])("a conversation that is %s loses its rows when it is unshared", async (state) => {
  const { open, unshare } = await sharedWithGuest();
  if (state === "just left") open.unmount();
  await unshare();
  await open.untilPhase("removed");
  expect(open.sync.snapshot).toBe(undefined);
});

test("one that is shared again stays removed for its view, and starts afresh for the next", async () => {
  const { id, open, view, share, unshare } = await sharedWithGuest();
  await unshare();
  await open.untilPhase("removed");
  await server.write(id, put("n", "Written meanwhile"));
  await share();
  open.sync.retry();
  expect(open.sync.status.phase).toBe("removed");

  open.unmount();
  await view(id).untilShown(["Shared words", "Written meanwhile"]);
  expect(open.sync.status.receipt).toBe(null);
});
