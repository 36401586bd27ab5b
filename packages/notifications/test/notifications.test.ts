import { Store } from "@rejoin/store";
import {
  begin,
  createDatabase,
  failTest,
  finish,
  ManualClock,
  MockPushService,
  put,
  reply,
  turn,
} from "@rejoin/testing";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { Notifier, WebPush } from "../src/index.ts";
import { GRACE_MS, REMINDER_MS, RETRY_DELAYS_MS } from "../src/notifier.ts";

const REQUEST = begin("p", { kind: "permission", data: { title: "Run tests", options: [], state: "waiting" } });

let url;
let service;
let clock;
let store;
let push;
let notifier;
/** Hears of the notifier's failures. */
let onError;
let access;
let phone;

async function startProcess() {
  const store = await Store.open({ location: { url }, clock: new ManualClock(), onError: failTest });
  const push = new WebPush({ store, origins: [service.url] });
  const notifier = new Notifier({ store, push, clock, onError: (error) => onError(error) });
  onTestFinished(() => notifier.close().then(() => store.close()));
  return { store, push, notifier };
}

async function addDevice(userId) {
  await store.accounts.ensureUser({ id: userId, name: userId });
  const hash = crypto.randomUUID();
  await store.accounts.addToken(userId, { hash, label: "phone" });
  const { id } = await store.accounts.use(hash);
  const target = service.subscribe(await push.publicKey());
  await push.subscribe(id, target);
  return { ...target, id };
}

beforeEach(async () => {
  [url, service, clock] = [await createDatabase(), await MockPushService.start(), new ManualClock()];
  onError = failTest;
  ({ store, push, notifier } = await startProcess());
  phone = await addDevice("owner");
  await store.createConversation("owner", { id: "c", title: "Fix the build" });
  access = { conversationId: "c", userId: "owner" };
  await write(put("q", "question"), turn("t", "running"));
  return () => service.close();
});

const write = (...ops) => store.write(access, { ops });
async function waitOut(ms) {
  await expect.poll(() => clock.pending).toContain(ms);
  clock.advance(ms);
}
/** All that is ever going to be sent. */
async function everyPush() {
  await notifier.close();
  return service.pushes.items;
}

test("a turn's end reaches each reader's devices once, and leads to its answer", async () => {
  const other = await startProcess();
  const [laptop, guest] = [await addDevice("owner"), await addDevice("guest"), await addDevice("stranger")];
  await store.setMember(access, "guest", "read");
  await write(reply("a", "It\nbuilds. 🎉", { turnId: "t" }), reply("z", "", { turnId: "t", kind: "tool" }));
  await write(turn("t", "completed"));
  await write({ type: "turn.put", turn: { id: "t", usage: { inputTokens: 1, outputTokens: 1 } } });
  await other.notifier.close();

  const pushes = await everyPush();
  expect(pushes.map(({ endpoint }) => endpoint).sort()).toEqual([phone, laptop, guest].map((d) => d.endpoint).sort());
  expect(pushes[0].notice).toEqual({ title: "Fix the build", body: "It builds. 🎉", path: "/c/c#a", tag: "c" });
});

test.each([
  [{ status: "failed", error: "No credit." }, ["Failed. No credit."]],
  [{ status: "interrupted" }, ["Interrupted before it finished."]],
  [{ status: "completed" }, ["Finished."]],
  [{ status: "cancelled" }, []],
])("a turn that ends as %j says %j", async (ending, bodies) => {
  await write({ type: "turn.put", turn: { id: "t", ...ending } }, turn("history", "completed"));
  expect((await everyPush()).map(({ notice }) => notice.body)).toEqual(bodies);
});

test("any title and answer fit in a push, and are not cut inside a character", async () => {
  await store.updateConversation(access, { title: `x${"🎉".repeat(400)}` });
  await write(reply("a", "\u0001".repeat(9000), { turnId: "t" }), turn("t", "completed"));
  const [{ notice }] = await everyPush();
  expect(notice.title).toBe(`x${"🎉".repeat(49)}…`);
});

test.each([
  ["## Done\n\n- **All** `tests` [pass](https://example.com)\n- [x] _twice_", "Done All tests pass twice"],
  ["Run:\n\n```sh\nnpm i\n```\n\n> a \\* b &amp; <b>c</b>", "Run: npm i a * b & <b>c</b>"],
  ["| a | b |\n|---|---|\n| 1 | 2 |", "a b 1 2"],
  ["3~5 days, 7~14 days; 2*3*4; ~~no~~", "3~5 days, 7~14 days; 2*3*4; ~~no~~"],
  ["---", "Finished."],
])("the Markdown %j is told in plain words", async (text, body) => {
  await write(reply("a", text, { turnId: "t" }), turn("t", "completed"));
  expect((await everyPush())[0].notice.body).toBe(body);
});

test("what a member wrote as an answer is told as theirs", async () => {
  await store.accounts.ensureUser({ id: "guest", name: "Ada" });
  await store.setMember(access, "guest", "write");
  const ops = [reply("a", "All is well.", { turnId: "t" }), turn("t", "completed")];
  await store.write({ ...access, userId: "guest" }, { ops });
  expect((await everyPush())[0].notice.body).toBe("Ada: All is well.");
});

test("but the failure of a member's prompt is not", async () => {
  await store.accounts.ensureUser({ id: "guest", name: "Ada" });
  await store.setMember(access, "guest", "write");
  await store.write({ ...access, userId: "guest" }, { ops: [put("asked", "Why?", { turnId: "t" })] });
  await write(turn("t", "failed"));
  expect((await everyPush())[0].notice.body).toBe("Failed.");
});

test.each([
  ["https://rejoin.example.org", "https://rejoin.example.org"],
  ["https://localhost:8443", "mailto:nobody@example.com"],
  ["https://rejoin.localhost", "mailto:nobody@example.com"],
  ["https://desk.local", "mailto:nobody@example.com"],
  ["https://192.168.1.5", "mailto:nobody@example.com"],
])("with the public URL %s, the service is given the contact %s", async (publicUrl, contact) => {
  const sender = new WebPush({ store, origins: [service.url], publicUrl: new URL(publicUrl) });
  await sender.send(await store.pushTargets.find(phone.id), { title: "", body: "", path: "/", tag: "c" });
  const claims = (await service.pushes.take()).headers.authorization.split(".")[1];
  expect(JSON.parse(Buffer.from(claims, "base64url")).sub).toBe(contact);
});

test("reading takes a notice back once, through any server, from the other devices that got it", async () => {
  const [other, desk] = [await startProcess(), await addDevice("owner")];
  const end = await write(turn("t", "completed"));
  await waitOut(GRACE_MS);
  expect(await everyPush()).toHaveLength(2);
  await addDevice("owner");
  const readTo = async (seq) => {
    await store.readMarks.advance(access, seq);
    await other.notifier.retractRead(access, desk.id);
    return service.pushes.items.slice(2);
  };
  expect(await readTo(end - 1)).toEqual([]);
  expect(await readTo(end)).toMatchObject([{ endpoint: phone.endpoint, notice: { tag: "c", isRead: true } }]);
  expect(await readTo(await write(put("more", "words")))).toHaveLength(1);
});

test("nothing is sent to someone who saw it, lost access, or whose device was revoked", async () => {
  const [, revoked] = [await addDevice("guest"), await addDevice("leaver")];
  for (const userId of ["guest", "leaver"]) await store.setMember(access, userId, "read");
  await store.readMarks.advance(access, await write(turn("t", "completed")));
  await store.setMember(access, "guest", null);
  await store.accounts.revoke(revoked.id, null);
  expect(await everyPush()).toEqual([]);
});

test("a permission request is sent to the owner alone, unless it is answered at once", async () => {
  await addDevice("guest");
  await store.setMember(access, "guest", "write");
  await write(REQUEST, begin("quick", { kind: "permission" }));
  await write(finish("quick"));
  expect(await everyPush()).toMatchObject([
    { endpoint: phone.endpoint, notice: { body: "Needs your permission: Run tests", path: "/c/c#p" } },
  ]);
});

test("a request that was seen is sent later, if it still waits", async () => {
  await store.readMarks.advance(access, await write(REQUEST));
  await waitOut(GRACE_MS);
  await expect.poll(() => clock.pending).toEqual([REMINDER_MS]);
  expect(service.pushes.items).toEqual([]);
  clock.advance(REMINDER_MS);
  expect((await service.pushes.take()).notice.path).toBe("/c/c#p");
});

test("a busy service is tried again, though the next turn has begun", async () => {
  service.refusals.push(503, 429);
  await write(turn("t", "completed"), turn("u", "running"));
  for (const ms of [GRACE_MS, ...RETRY_DELAYS_MS.slice(0, 2)]) await waitOut(ms);
  expect(await everyPush()).toHaveLength(1);
});

test("but not for a device that has been revoked meanwhile", async () => {
  service.refusals.push(503);
  await write(turn("t", "completed"));
  await waitOut(GRACE_MS);
  await expect.poll(() => clock.pending).toEqual([RETRY_DELAYS_MS[0]]);
  await store.accounts.revoke(phone.id, null);
  expect(await everyPush()).toEqual([]);
});

test("nor for a request that has been answered meanwhile", async () => {
  service.refusals.push(503);
  await write(REQUEST);
  await waitOut(GRACE_MS);
  await expect.poll(() => clock.pending).toEqual([RETRY_DELAYS_MS[0]]);
  await write(finish("p"));
  expect(await everyPush()).toEqual([]);
});

test.each([
  ["a later ending", { type: "turn.put", turn: { id: "u", status: "interrupted" } }, "Interrupted before it finished."],
  ["a request that waits", REQUEST, "Needs your permission: Run tests"],
])("nor in place of %s", async (_, news, body) => {
  service.refusals.push(503, 503);
  await write(turn("t", "completed"), turn("u", "running"));
  for (const ms of [GRACE_MS, RETRY_DELAYS_MS[0]]) await waitOut(ms);
  await expect.poll(() => clock.pending).toEqual([RETRY_DELAYS_MS[1]]);
  await write(news);
  await waitOut(GRACE_MS);
  await expect.poll(() => service.pushes.items).toHaveLength(1);
  expect((await everyPush()).map(({ notice }) => notice.body)).toEqual([body]);
});

test.each([
  [410, false, []],
  [403, true, [expect.stringMatching(/^The push service at 127.+ answered 403/)]],
])("after a %i the device is kept: %s", async (status, isKept, reported) => {
  const errors = [];
  onError = (error) => errors.push(error.message);
  service.refusals.push(status);
  await write(turn("t", "completed"));
  expect([await everyPush(), errors]).toEqual([[], reported]);
  expect(Boolean(await store.pushTargets.find(phone.id))).toBe(isKept);
});

test("a browser that someone else signs in to stops getting the first person's notices", async () => {
  await push.subscribe((await addDevice("guest")).id, phone);
  await write(turn("t", "completed"));
  expect(await everyPush()).toEqual([]);
});

// No turn ends here, so nothing is sent to any of these.
test("only browsers' push services, and those that the owner names, are accepted", async () => {
  const outcome = (endpoint, keys = phone.keys) =>
    push.subscribe(phone.id, { endpoint, keys }).then(
      () => "accepted",
      ({ code }) => code,
    );
  for (const host of ["fcm.googleapis.com", "updates.push.services.mozilla.com", "web.push.apple.com"]) {
    expect(await outcome(`https://${host}/x`)).toBe("accepted");
    for (const near of [`http://${host}/x`, `https://${host}.example.com/x`, `https://${host}:8443/x`]) {
      expect(await outcome(near)).toBe("forbidden");
    }
  }
  expect(await outcome(phone.endpoint.replace("http:", "https:"))).toBe("forbidden");
  expect(await outcome(phone.endpoint, { ...phone.keys, p256dh: "B".repeat(87) })).toBe("invalid_query");
});
