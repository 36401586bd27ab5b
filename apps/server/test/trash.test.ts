import { TRASH_LIFETIME_MS } from "@rejoin/protocol";
import { begin, createDatabase, MockModel, MockPushService, put, TestServer, turn } from "@rejoin/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect } from "./cluster.ts";

const HOUR_MS = 3_600_000;
const REFUSAL = { code: "conflict", reason: "trashed", message: expect.stringContaining("in the trash") };

let server, other, model;
beforeAll(async () => {
  model = await MockModel.start();
  const env = { REJOIN_DATABASE_URL: await createDatabase(), REJOIN_MODEL_URL: model.url, REJOIN_MODEL: "mock-model" };
  server = await TestServer.start(env);
  other = await TestServer.start(env);
});
afterAll(async () => {
  await Promise.all([server.destroy(), other.destroy()]);
  model.close();
});

const setTrashed = async (id, trashed, on = server) =>
  (await on.api("PATCH", `/conversations/${id}`, { trashed })).conversation;
const as = (token) => (method, path, body) => server.request(method, path, body, { authorization: `Bearer ${token}` });
const listed = async (query = "", on = server) =>
  (await on.api("GET", `/conversations${query}`)).conversations.map(({ id }) => id);

async function share(id) {
  const { user, token } = await server.api("POST", "/users", { name: `Guest of ${id}` });
  await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "write" });
  return { ...user, token };
}

test("it is in no list, count, search or resume decision, and comes back whole", async () => {
  const id = await server.create({ title: "Precious", workspace: server.home });
  await server.write(id, put("m", "quokka"));
  await server.api("PUT", `/conversations/${id}/stars/m`);
  await share(id);
  const traces = async () => [
    (await listed()).includes(id),
    (await server.api("GET", "/projects")).projects.some(({ name }) => name.includes(server.home)),
    JSON.stringify(await server.api("GET", "/search?q=quokka")).includes(id),
    JSON.stringify(await server.api("GET", "/tree")).includes(id),
    (await server.api("GET", `/resume?conversation=${id}`)).conversationId === id,
  ];
  await expect.poll(traces).toEqual([true, true, true, true, true]);
  const { conversation: before } = await server.api("PATCH", `/conversations/${id}`, { archived: true });

  const { trashedAt } = await setTrashed(id, true);
  expect((await setTrashed(id, true)).trashedAt).toBe(trashedAt);
  expect(await traces()).toEqual([false, false, false, false, false]);
  expect([await listed("?archived=true"), await listed("?trashed=true")]).toEqual([[], [id]]);
  expect(await server.messages(id)).toMatchObject([{ text: "quokka" }]);

  expect(await setTrashed(id, false)).toEqual({ ...before, head: before.head + 2 });
  expect((await server.api("GET", `/conversations/${id}/messages?starred=true`)).messages).toHaveLength(1);
  expect(await traces()).toEqual([true, true, true, true, true]);
});

test("members and tokens lose it at once on every server, and get it back", async () => {
  const id = await server.create();
  await server.write(id, put("m", "Shared"));
  await server.request("PUT", `/conversations/${id}/attachments/a?name=a.txt`, "Attached");
  const guest = await share(id);
  const { token } = await server.api("POST", `/conversations/${id}/tokens`, { access: "write" });
  const statuses = async (secret) => {
    const read = (path) =>
      fetch(`${server.url}/api/v1/conversations/${id}${path}`, { headers: { authorization: `Bearer ${secret}` } });
    return (await Promise.all(["", "/messages", "/attachments/a"].map(read))).map(({ status }) => status);
  };
  const sockets = await Promise.all([server, other].flatMap((on) => [connect(on, guest.token), connect(on, token)]));
  const owner = await connect(other);
  for (const socket of [...sockets, owner]) await socket.subscribe(id, { sub: "s" });
  expect((await as(guest.token)("PATCH", `/conversations/${id}`, { trashed: true, title: "Mine" })).status).toBe(403);

  expect(await setTrashed(id, true)).toMatchObject({ title: "" });
  for (const socket of sockets) {
    expect(await socket.take("s", "removed", "changes")).toMatchObject({ type: "removed" });
    expect(await socket.subscribe(id)).toMatchObject({ error: { code: "not_found" } });
    socket.send({ type: "write", id: "w", conversationId: id, ops: [put("late", "Late")] });
    expect(await socket.take("w", "error", "written")).toMatchObject({ error: { code: "not_found" } });
  }
  expect((await owner.take("s", "changes")).changes[0].conversation.trashedAt).not.toBeNull();
  for (const secret of [guest.token, token]) expect(await statuses(secret)).toEqual([404, 404, 404]);
  expect(await statuses(server.token)).toEqual([200, 200, 200]);
  const asGuest = as(guest.token);
  expect((await asGuest("GET", "/conversations?trashed=true")).body.conversations).toEqual([]);
  expect((await asGuest("PATCH", `/conversations/${id}`, { trashed: false })).status).toBe(404);
  expect((await asGuest("DELETE", `/trash/${id}`)).status).toBe(404);
  expect((await asGuest("POST", "/trash/empty")).body).toEqual({ deleted: 0 });

  await setTrashed(id, false, other);
  for (const secret of [guest.token, token]) expect(await statuses(secret)).toEqual([200, 200, 200]);
  for (const socket of sockets) expect(await socket.subscribe(id)).toMatchObject({ type: "subscribed" });
  for (const socket of [...sockets, owner]) socket.ws.close();
});

test("its turns are stopped and its queue is held, and it refuses every change", async () => {
  const id = await server.create({ agent: "model", workspace: server.home });
  const path = `/conversations/${id}`;
  await server.api("POST", `${path}/prompts`, { id: "one", text: "One" });
  const call = await model.calls.take();
  const { turnId } = await server.api("POST", `${path}/prompts`, { id: "two", text: "Two" });
  await server.write(id, turn("writers", "running"), begin("m", { turnId: "writers" }));
  await setTrashed(id, true);
  await call.closed;
  const stopped = [{ status: "cancelled" }, { status: "queued", held: true }, { status: "cancelled" }];
  expect(await server.turns(id)).toMatchObject(stopped);

  for (const [method, rest, body] of [
    ["POST", "/prompts", { id: "three", text: "Three" }],
    ["POST", "/writes", { ops: [put("late", "Late")] }],
    ["POST", `/turns/${turnId}/release`],
    ["POST", "/tokens"],
    ["POST", "/panes", { pane: "main" }],
    ["POST", "/session/release"],
    ["PUT", "/attachments/a?name=a.txt", "Attached"],
    ["PATCH", "", { title: "Renamed" }],
  ]) {
    expect([rest, (await server.request(method, path + rest, body)).body.error]).toMatchObject([rest, REFUSAL]);
  }
  expect(await server.api("POST", `${path}/prompts/three/retract`)).toEqual({ seq: null });

  await server.api("PATCH", path, { trashed: false, title: "Back" });
  expect(await server.turns(id)).toMatchObject(stopped);
  await server.api("POST", `${path}/turns/${turnId}/release`);
  (await model.calls.take()).finish();
});

test("the trash is listed by when each came, and emptying spares what was restored or came later", async () => {
  const ids = [await server.create(), await server.create(), await server.create(), await server.create()];
  const [late, restored, second, first] = ids;
  const times = [];
  for (const id of [first, second, restored, late]) {
    times.push((await setTrashed(id, true)).trashedAt);
    await server.advanceClock(10);
  }
  const { cursor } = await server.api("GET", "/conversations?trashed=true&limit=2");
  expect([await listed("?trashed=true"), await listed(`?trashed=true&cursor=${cursor}`)]).toEqual([
    ids,
    [second, first],
  ]);

  await setTrashed(restored, false);
  expect((await server.request("DELETE", `/trash/${restored}`)).status).toBe(409);
  expect((await server.request("POST", "/trash/empty", { until: "now" })).body.error.field).toBe("until");
  expect(await server.api("POST", "/trash/empty", { until: times[2] })).toEqual({ deleted: 2 });
  expect([await listed("?trashed=true"), (await listed()).includes(restored)]).toEqual([[late], true]);
  await server.api("DELETE", `/conversations/${late}`);
  expect((await server.request("PATCH", `/conversations/${late}`, { trashed: false })).status).toBe(404);
});

test("on the embedded database it lasts 30 days through restarts, and its news is not pushed", async () => {
  const service = await MockPushService.start();
  const own = await TestServer.start({
    REJOIN_PUSH_ORIGINS: service.url,
    REJOIN_MODEL_URL: model.url,
    REJOIN_MODEL: "mock-model",
  });
  onTestFinished(() => Promise.all([own.destroy(), service.close()]));
  const phone = { authorization: `Bearer ${(await own.api("POST", "/tokens", { label: "phone" })).token}` };
  const { publicKey } = (await own.request("GET", "/push", undefined, phone)).body;
  await own.request("PUT", "/push", service.subscribe(publicKey), phone);
  const [old, recent] = [await own.create(), await own.create()];
  await own.write(old, turn("t", "running"));
  await own.write(old, turn("t", "failed"));
  await setTrashed(old, true, own);
  await own.write(recent, turn("t", "running"));
  await own.write(recent, turn("t", "failed"));
  expect((await service.pushes.take()).notice.tag).toBe(recent);

  await own.advanceClock(2 * HOUR_MS);
  await setTrashed(recent, true, own);
  await own.advanceClock(TRASH_LIFETIME_MS - HOUR_MS);
  await own.stop("SIGTERM");
  await own.start();
  await expect.poll(() => listed("?trashed=true", own)).toEqual([recent]);
  expect((await own.request("POST", "/conversations", { id: old })).status).toBe(409);
});
