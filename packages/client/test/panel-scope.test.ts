import {
  append,
  begin,
  createDatabase,
  edit,
  numbered,
  put,
  remove,
  reply,
  TestServer,
  texts,
  turn,
} from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { PanelScope } from "../src/panel/panel-scope.ts";
import { startClient } from "./test-client.ts";

const MINUTE_MS = 60_000;
const PROMPTS = { of: "messages", roles: ["user"], pageSize: 2 };
let server;
let id;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(() => server.destroy());
beforeEach(async () => {
  id = await server.create();
  await server.write(id, ...numbered(7));
});

const write = (...ops) => server.write(id, ...ops);

async function mount({ feeds = { feed: PROMPTS }, token, skewMs = 0, copy } = {}) {
  const device = await startClient(server, { token });
  const { client, clock, proxy } = device;
  clock.jump(skewMs);
  const [plugin] = (await server.api("GET", "/plugins")).plugins;
  const scope = new PanelScope(client, plugin, id);
  onTestFinished(() => scope.dispose());
  scope.watch(new Map(Object.entries(feeds)));
  scope.startFrom(structuredClone(copy));
  expect(scope.rowsOf("feed")).toEqual([]);
  const status = () => scope.statusOf("feed");
  const idle = () => expect.poll(status).toMatchObject({ hydrated: true, loading: false });
  await idle();
  const count = (pattern) => proxy.requests.filter((line) => pattern.test(line)).length;
  return {
    ...{ ...device, scope, status, idle, count },
    ids: (key = "feed") => scope.rowsOf(key).map((row) => row.id),
    subscriptions: () => proxy.fromClient.filter(({ type }) => type === "subscribe").length,
    async sleep(minutes) {
      clock.jump(minutes * MINUTE_MS);
      await server.advanceClock(minutes * MINUTE_MS);
    },
    /** Alters each call on its way out. */
    intercept(alter) {
      const call = client.api.call.bind(client.api);
      vi.spyOn(client.api, "call").mockImplementation((name, input, options) =>
        alter(name, input, (sent = input) => call(name, sent, options)),
      );
    },
  };
}

test("concurrent calls to loadMore share one read and one result", async () => {
  const { scope, ids, count, status } = await mount();
  expect(await Promise.all([scope.loadMore("feed"), scope.loadMore("feed")])).toEqual([2, 2]);
  expect([ids(), count(/cursor/)]).toEqual([["m4", "m5", "m6", "m7"], 1]);
  expect([await scope.loadMore("feed"), await scope.loadMore("feed"), await scope.loadMore("feed")]).toEqual([2, 1, 0]);
  expect([status().hasMore, count(/cursor/)]).toEqual([false, 3]);
});

describe("from a copy", () => {
  test("it reads nothing again, has what changed, and pages on", async () => {
    const first = await mount();
    await first.scope.loadMore("feed");
    const { copy } = first.scope;
    await write(edit("m4", { text: "edited" }), remove("m5"), put("new", "new"));
    const { scope, ids, count } = await mount({ copy });
    expect([ids(), scope.rowsOf("feed")[0].text, count(/messages/)]).toEqual([["m4", "m6", "m7", "new"], "edited", 0]);
    expect([await scope.loadMore("feed"), ids()[0]]).toEqual([2, "m2"]);
  });

  test("one of other feeds, or one that is far behind, gives way to a first page", async () => {
    const feeds = { feed: { of: "messages", pageSize: 2 } };
    const [ofPrompts, ofAll] = [(await mount()).scope.copy, (await mount({ feeds })).scope.copy];
    await write(reply("answer", "An answer"));
    expect((await mount({ feeds, copy: ofPrompts })).ids()).toEqual(["m7", "answer"]);
    await write(...Array.from({ length: 100 }, (_, index) => reply(`r${index}`, "More")));
    expect((await mount({ feeds, copy: ofAll })).ids()).toEqual(["r98", "r99"]);
  });

  test("stars are read again", async () => {
    const feeds = { feed: { of: "stars", pageSize: 2 } };
    const { copy } = (await mount({ feeds })).scope;
    await server.api("PUT", `/conversations/${id}/stars/m3`);
    const { ids } = await mount({ feeds, copy });
    await expect.poll(ids).toEqual(["m3"]);
  });
});

describe("expiry", () => {
  test("a renewal before it keeps the cutoff, and spares a rebind", async () => {
    const { scope, proxy, ids, sleep, heartbeat, count, subscriptions } = await mount();
    await write(put("later", "later"));
    await sleep(6);
    const renewed = new Promise((resolve) => scope.changed.add(() => count(/renew/) && resolve()));
    await heartbeat();
    await renewed;
    await sleep(6);
    expect(await scope.loadMore("feed")).toBe(2);
    expect([ids(), subscriptions()]).toEqual([["m4", "m5", "m6", "m7", "later"], 1]);
    const headers = { authorization: `Bearer ${server.token}`, "rejoin-snapshot": proxy.snapshotGrants.at(-1) };
    expect((await server.request("GET", `/conversations/${id}/messages`, undefined, headers)).body.range.to).toBe(7);
  });

  test("a renewal whose reply comes after the next page does not take the cursor back", async () => {
    const { scope, client, proxy, ids, sleep, heartbeat } = await mount();
    await sleep(6);
    const renewal = proxy.hold(/renew/);
    await heartbeat();
    await renewal.answered;
    await scope.loadMore("feed");
    renewal.release();
    await client.api.call("getSession", {});
    await scope.loadMore("feed");
    expect(ids()).toEqual(["m2", "m3", "m4", "m5", "m6", "m7"]);
  });

  test("when it is known, no old token is sent: one rebind brings what has changed, and the page follows", async () => {
    const { scope, proxy, ids, sleep, count, subscriptions } = await mount();
    await scope.loadMore("feed");
    const [oldGrant] = proxy.snapshotGrants.splice(0);
    const neverEmpty = [];
    scope.changed.add(() => neverEmpty.push(ids().length > 0));
    const [{ sub: oldSub }] = proxy.fromServer.filter(({ type }) => type === "subscribed");
    proxy.tamper = (frame) => (frame.type === "changes" && frame.sub === oldSub ? null : frame);
    await write(edit("m4", { text: "edited" }), remove("m5"), put("new", "new"));
    await sleep(11);

    expect(await Promise.all([scope.loadMore("feed"), scope.loadMore("feed")])).toEqual([3, 3]);
    expect(count(/messages/)).toBe(3);
    expect(texts(scope.rowsOf("feed"))).toEqual(["message 2", "message 3", "edited", "message 6", "message 7", "new"]);
    expect([subscriptions(), count(/bindings/), proxy.snapshotGrants.includes(oldGrant)]).toEqual([2, 2, false]);
    expect(neverEmpty).not.toContain(false);
  });

  test("the first live change after a sleep appears, and is not acknowledged with the old grant", async () => {
    const { proxy, ids, sleep, idle, subscriptions } = await mount();
    await sleep(11);
    await write(put("new", "new"));
    await expect.poll(subscriptions).toBe(2);
    await idle();
    expect([ids(), proxy.fromServer.filter(({ type }) => type === "error")]).toEqual([["m6", "m7", "new"], []]);
  });

  test("in flight, or under a clock that stopped, it takes the same path", async () => {
    const { scope, ids, status, subscriptions } = await mount();
    await server.advanceClock(11 * MINUTE_MS);
    expect(await scope.loadMore("feed")).toBe(2);
    expect([ids(), status().error, subscriptions()]).toEqual([["m4", "m5", "m6", "m7"], null, 2]);
  });

  test("a sleep between two reads of one cycle does not send the second with the old tokens", async () => {
    const { scope, proxy, clock, ids, idle } = await mount();
    await scope.loadMore("feed");
    const firstPage = proxy.hold(/messages/);
    scope.watch(new Map(Object.entries({ feed: PROMPTS, turns: { of: "turns", pageSize: 2 } })));
    await firstPage.answered;
    await expect.poll(() => proxy.requests.join()).toContain("/turns");
    const oldGrant = proxy.snapshotGrants.splice(0).at(-1);
    clock.jump(11 * MINUTE_MS);
    firstPage.release();

    await expect.poll(() => clock.pending.includes(0) || !scope.statusOf("feed").loading).toBe(true);
    expect(proxy.snapshotGrants).not.toContain(oldGrant);
    clock.advance(0);
    await idle();
    expect(ids()).toEqual(["m4", "m5", "m6", "m7"]);
  });

  test("a renewal that is refused as expired counts as knowing", async () => {
    const { scope, proxy, clock, heartbeat, count } = await mount();
    const [oldGrant] = proxy.snapshotGrants.splice(0);
    // The heartbeat's ACK would be refused too, and start a recovery by itself.
    proxy.tamper = (frame) => (frame.type === "error" ? null : frame);
    clock.jump(6 * MINUTE_MS);
    await server.advanceClock(11 * MINUTE_MS);
    await heartbeat();
    await expect.poll(() => count(/bindings/)).toBe(2);
    expect([await scope.loadMore("feed"), proxy.snapshotGrants.includes(oldGrant)]).toEqual([2, false]);
  });

  test("tokens that always expire cost one rebind, not a loop", async () => {
    const { scope, status, subscriptions, intercept } = await mount();
    intercept(async (name, _, send) => {
      if (name === "readMessages") await server.advanceClock(11 * MINUTE_MS);
      return send();
    });
    expect(await scope.loadMore("feed")).toBe(0);
    expect([status(), subscriptions()]).toMatchObject([{ loading: false, error: { reason: "expired" } }, 2]);
  });

  test.each([-60, 60])("a client clock that is %i minutes out changes nothing", async (minutes) => {
    // Measured from the server's clock, which the client's is first set to.
    const { createdAt } = (await server.api("GET", `/conversations/${id}`)).conversation;
    const skewMs = Date.parse(createdAt) - Date.UTC(2030, 0, 1) + minutes * MINUTE_MS;
    const { scope, proxy, sleep, subscriptions } = await mount({ skewMs });
    expect([await scope.loadMore("feed"), subscriptions()]).toEqual([2, 1]);
    const [oldGrant] = proxy.snapshotGrants.splice(0);
    await sleep(11);
    expect([await scope.loadMore("feed"), subscriptions(), proxy.snapshotGrants.includes(oldGrant)]).toEqual([
      2,
      2,
      false,
    ]);
  });
});

describe("expiry that races", () => {
  async function mountAsGuest() {
    const { user, token } = await server.api("POST", "/users", { name: "Guest" });
    await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "read" });
    return { user, ...(await mount({ token })) };
  }

  test.each([
    ["removal", () => server.api("DELETE", `/conversations/${id}`)],
    ["revocation", (user) => server.api("DELETE", `/conversations/${id}/members/${user.id}`)],
  ])("%s ends with the rows kept, and no further request", async (_, end) => {
    const { user, scope, proxy, ids, status, sleep, goOffline, comeBack, untilConnection, subscriptions } =
      await mountAsGuest();
    await sleep(11);
    const binding = proxy.hold(/bindings/);
    const loading = scope.loadMore("feed");
    await binding.answered;
    await end(user);
    binding.release();
    expect(await loading).toBe(0);
    expect([status(), ids()]).toMatchObject([{ removed: true, hasMore: false, error: null }, ["m6", "m7"]]);

    proxy.requests.length = 0;
    scope.retry();
    scope.watch(new Map([["other", PROMPTS]]));
    await goOffline();
    comeBack();
    await untilConnection("online");
    expect([await scope.loadMore("other"), proxy.requests, subscriptions()]).toEqual([0, [], 2]);
  });

  test("an unmount cancels the rest", async () => {
    const { scope, client, proxy, sleep, subscriptions } = await mount();
    await sleep(11);
    const binding = proxy.hold(/bindings/);
    const loading = scope.loadMore("feed");
    await binding.answered;
    scope.dispose();
    binding.release();
    await client.api.call("getSession", {});
    expect([await loading, subscriptions()]).toEqual([0, 1]);
  });
});

test("a tampered token is reported, and not retried even on a new socket", async () => {
  const { scope, clock, ids, status, count, intercept, goOffline, comeBack, untilConnection } = await mount();
  intercept((_, input, send) => send(input.cursor ? { ...input, cursor: `${input.cursor}x` } : input));
  expect(await scope.loadMore("feed")).toBe(0);
  await goOffline();
  comeBack();
  await untilConnection("online");
  clock.advance(3000);
  expect(status().error).toMatchObject({ code: "invalid_query", retryable: false });
  expect([await scope.loadMore("feed"), ids(), count(/cursor/), count(/bindings/)]).toEqual([0, ["m6", "m7"], 1, 1]);
});

test("a passing failure keeps the rows, and retry starts a fresh cycle", async () => {
  const { scope, proxy, ids, status, idle } = await mount();
  proxy.failing = /messages/;
  expect(await scope.loadMore("feed")).toBe(0);
  expect([status().error, ids()]).toMatchObject([{ code: "upstream_failure", retryable: true }, ["m6", "m7"]]);
  proxy.restore();
  await write(put("new", "new"));
  scope.retry();
  await idle();
  expect([status().error, await scope.loadMore("feed"), ids()]).toEqual([null, 2, ["m4", "m5", "m6", "m7", "new"]]);
});

test("a recovery that goes on failing is reported, and tried again until it works", async () => {
  const { scope, proxy, clock, ids, status, count, heartbeat } = await mount();
  proxy.failing = /bindings/;
  scope.watch(new Map(Object.entries({ feed: PROMPTS, turns: { of: "turns", pageSize: 2 } })));
  await write(put("missed", "missed"));
  const waitFor = async (isDone) => {
    for (let second = 0; second < 120 && !isDone(); second++) {
      await heartbeat();
      clock.advance(1000);
    }
    expect(isDone()).toBe(true);
  };
  await waitFor(() => status().error !== null);
  await waitFor(() => count(/bindings/) > 7);
  expect([scope.trouble, ids()]).toMatchObject([{ kind: "failing" }, ["m6", "m7"]]);
  proxy.restore();
  await waitFor(() => ids().includes("missed"));
  expect([scope.trouble, status().error]).toEqual([null, null]);
});

test("a failed read of stars stops nothing, and is made again", async () => {
  const { proxy, ids, count, status, heartbeat } = await mount({ feeds: { feed: PROMPTS, stars: { of: "stars" } } });
  proxy.failing = /starred/;
  await server.api("PUT", `/conversations/${id}/stars/m1`);
  await expect.poll(() => count(/starred/)).toBeGreaterThanOrEqual(2);
  await write(put("new", "new"));
  await expect.poll(ids).toContain("new");
  proxy.restore();
  await heartbeat();
  await expect.poll(() => ids("stars")).toEqual(["m1"]);
  expect(status().error).toBeNull();
});

test("a read of stars that a failure overtakes is made again once the panel has recovered", async () => {
  const { scope, proxy, ids, idle, heartbeat } = await mount({ feeds: { feed: PROMPTS, stars: { of: "stars" } } });
  await heartbeat();
  await server.api("PUT", `/conversations/${id}/stars/m1`);
  await expect.poll(() => ids("stars")).toEqual(["m1"]);
  const stars = proxy.hold(/starred/);
  await server.api("PUT", `/conversations/${id}/stars/m2`);
  await stars.answered;
  proxy.failing = /cursor/;
  await scope.loadMore("feed");
  stars.release();
  await heartbeat();
  proxy.restore();
  scope.retry();
  await idle();
  await expect.poll(() => ids("stars")).toEqual(["m1", "m2"]);
});

test("a plugin that was disabled and enabled again while the link was down has still ended", async () => {
  const { status, goOffline, comeBack } = await mount();
  await goOffline();
  for (const enabled of [false, true]) await server.api("PATCH", "/plugins/prompt-history", { enabled });
  comeBack();
  await expect.poll(status).toMatchObject({ removed: true });
});

test("a short cut is a replay, which reads nothing", async () => {
  const { ids, count, goOffline, comeBack } = await mount();
  await goOffline();
  await write(put("missed", "missed"));
  comeBack();
  await expect.poll(ids).toContain("missed");
  expect(count(/messages/)).toBe(1);
});

test("feeds with different filters share one subscription, and each keeps to its own", async () => {
  const feeds = {
    feed: PROMPTS,
    answers: { of: "messages", roles: ["assistant"], pageSize: 9 },
    turns: { of: "turns", pageSize: 9 },
    stars: { of: "stars", pageSize: 9 },
  };
  const { scope, ids, subscriptions } = await mount({ feeds });
  await write(begin("a"), turn("t", "running"), reply("system", "", { role: "system" }));
  await server.api("PUT", `/conversations/${id}/stars/a`);
  await server.api("PUT", `/conversations/${id}/stars/m1`);
  await expect.poll(() => ids("stars")).toEqual(["m1", "a"]);
  await write(append("a", "grown"), remove("m1"));
  await expect.poll(() => texts(scope.rowsOf("stars"))).toEqual(["grown"]);
  expect([ids(), texts(scope.rowsOf("answers")), ids("turns"), subscriptions()]).toEqual([
    ["m6", "m7"],
    ["grown"],
    ["t"],
    1,
  ]);
});
