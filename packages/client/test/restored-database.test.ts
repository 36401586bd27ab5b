import { Listeners } from "@rejoin/protocol";
import {
  append,
  begin,
  createDatabase,
  DATABASE_AWAY,
  dumpInPlace,
  put,
  saveDatabase,
  TestServer,
  TestSocket,
} from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startClient } from "./test-client.ts";

let url;
let server;
beforeAll(async () => {
  url = await createDatabase();
  server = await TestServer.start({ REJOIN_DATABASE_URL: url });
  server.expectedErrors = DATABASE_AWAY;
});
afterAll(() => server.destroy());

/** The first try can meet a connection that the restore has ended. */
async function write(id, ...ops) {
  const { status } = await server.request("POST", `/conversations/${id}/writes`, { ops });
  if (status === 503) await write(id, ...ops);
  else expect(status).toBe(200);
}
const NEW = ["new 1", "new 2", "new 3"];
const overtake = (id) => write(id, ...NEW.map((text, n) => put(`new${n}`, text)));

async function backedUp() {
  const id = await server.create();
  await write(id, put("kept", "kept"));
  return { id, restore: await saveDatabase(url) };
}

test.each([
  ["was away", true, false],
  ["was away, across a restart", true, true],
  ["stayed connected", false, false],
])(
  "a client that %s ends with what the restored database has, though its head has passed",
  async (_, isAway, restarts) => {
    const { id, restore } = await backedUp();
    await write(id, put("lost", "lost"));
    const { view, goOffline, comeBack } = await startClient(server);
    const { untilShown } = view(id);
    await untilShown(["kept", "lost"]);

    if (isAway) await goOffline();
    if (restarts) await server.stop("SIGKILL");
    await restore();
    if (restarts) await server.start();
    await overtake(id);
    comeBack();
    await untilShown(["kept", ...NEW]);
  },
);

test("a dump that is restored under a running server is noticed, though no connection ends", async () => {
  const id = await server.create();
  await write(id, put("kept", "kept"));
  const restore = await dumpInPlace(url);
  await write(id, put("lost", "lost"));
  const { view, goOffline, comeBack } = await startClient(server);
  await view(id).untilShown(["kept", "lost"]);

  await goOffline();
  await restore();
  await overtake(id);
  comeBack();
  await view(id).untilShown(["kept", ...NEW]);
});

test("changes from a lost history are not applied to what is read after the restore", async () => {
  const { id, restore } = await backedUp();
  await write(id, put("lost", "lost"));
  const restored = new Listeners();
  const mayRead = restored.next();
  const { client, proxy, view } = await startClient(server, {
    fetch: (...request) => mayRead.then(() => fetch(...request)),
  });
  const { shown, untilShown } = view(id);
  const everShown = new Set();
  client.updated.add(() => everShown.add(shown().join()));
  const frameOf = (wanted) => proxy.fromServer.find(({ type }) => type === wanted);
  await expect.poll(() => frameOf("subscribed")).toBeDefined();
  await write(id, put("buffered", "lost too"));
  await expect.poll(() => frameOf("changes")).toBeDefined();

  // The gateway's own news of the restore is slower than the reads.
  proxy.tamper = (frame) => (frame.sub === frameOf("subscribed").sub ? null : frame);
  await restore();
  await write(id);
  restored.emit();
  await untilShown(["kept"]);
  expect([...everShown]).toEqual(["kept"]);
});

test("a position past the grant is checked too, and one from before the backup still replays", async () => {
  const { id, restore } = await backedUp();
  const socket = await TestSocket.open(server.url, { authorization: `Bearer ${server.token}` });
  await write(id);
  const { resumeGrant } = await socket.subscribe(id);
  await write(id, put("lost", "lost"));
  await restore();
  await overtake(id);

  for (const lost of [{ after: 2 }, { seen: 2 }]) {
    const replaced = { disposition: "replaced", reason: "unknown_history" };
    await expect.poll(() => socket.subscribe(id, { resumeGrant, ...lost })).toMatchObject(replaced);
  }
  expect(await socket.subscribe(id, { resumeGrant })).toMatchObject({ disposition: "replay", cursor: 1 });
});

test("a stream is not continued from what the server remembers of a lost history", async () => {
  const { id } = await backedUp();
  await write(id, begin("m"));
  const restore = await saveDatabase(url);
  await write(id, append("m", "lost"));
  await write(id, append("m", " too"));
  await restore();
  await write(id, append("m", "kept"));
  await (await startClient(server)).view(id).untilShown(["kept", "kept"]);
});
