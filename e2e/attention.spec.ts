import { append, begin, finish, MockPushService, numbered, put, reply, TestServer, turn } from "@rejoin/testing";
import { browserTest, expect } from "./fixtures.ts";

const test = browserTest.extend({
  service: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const service = await MockPushService.start();
      await use(service);
      service.close();
    },
    { scope: "worker" },
  ],
  server: [
    async ({ service }, use) => {
      const server = await TestServer.start({ REJOIN_PUSH_ORIGINS: service.url });
      await use(server);
      await server.destroy();
    },
    { scope: "worker" },
  ],
});
test.use({ serviceWorkers: "allow", permissions: ["notifications"] });

const OPTIONS = [{ id: "yes", label: "Allow", effect: "allow" }];
const REQUEST = begin("p", { kind: "permission", data: { title: "Run tests", options: OPTIONS, state: "waiting" } });

const markOf = (id) => `/conversations/${id}/read-mark`;
const untilRead = (server, id, seq) => expect.poll(async () => (await server.api("GET", markOf(id))).seq).toBe(seq);

const setHidden = (page, hidden) =>
  // Headless Chromium never hides a page.
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

test("the list shows what is working, what needs you and what is unread", async ({ chat, page, server, isMobile }) => {
  const id = await server.create({ title: "Busy one" });
  await chat.goto("/");
  await server.write(id, turn("t", "running"), REQUEST);
  if (isMobile) await expect(chat.button("Conversations")).toHaveAccessibleDescription("One needs you");
  const link = (await chat.list()).getByRole("link", { name: "Busy one" });
  await expect(link).toHaveAccessibleName("Busy one Needs you");
  await server.write(id, finish("p"));
  await expect(link).toHaveAccessibleName("Busy one Working");
  const head = await server.write(id, reply("a", "Done"), turn("t", "completed"));
  await expect(link).toHaveAccessibleName("Busy one Unread");

  await link.click();
  await untilRead(server, id, head);
  await page.goBack();
  await expect((await chat.list()).getByRole("link", { name: "Busy one" })).toHaveAccessibleName("Busy one");
});

test("a conversation marks where you left off, however far back", async ({ chat, page, server }) => {
  const id = await server.create();
  const mark = page.getByRole("separator", { name: "You left off here" });
  const seen = await server.write(id, reply("seen", "Seen"), begin("half"), append("half", "Begun"));
  await chat.open(id);
  await untilRead(server, id, seen);
  await expect(mark).toHaveCount(0);

  await chat.goto("/settings");
  const head = await server.write(id, finish("half"), ...numbered(120));
  await chat.open(id);
  await expect(chat.message("m120")).toBeInViewport();
  await untilRead(server, id, head);
  await chat.button("Where you left off").click();
  await expect(mark).toBeInViewport();
  await expect(page.locator("[data-index]").filter({ has: mark })).toContainText("Begun");
  await expect(chat.button("Where you left off")).toHaveCount(0);
});

test("after a sleep, the receipt and the way back are both in sight", async ({ chat, server }) => {
  const id = await server.create();
  const seen = await server.write(id, reply("seen", "Seen"));
  await chat.open(id);
  await untilRead(server, id, seen);
  await chat.goOffline();
  await server.write(id, ...numbered(40), reply("new", "New"));
  await chat.comeBack();
  const receipt = await chat.receipt.locator("p").boundingBox();
  const button = await chat.button("Where you left off").boundingBox();
  expect(Math.abs(button.y - receipt.y)).toBeGreaterThanOrEqual(Math.max(button.height, receipt.height));
});

test("an outage in an answer that is being watched leaves no mark", async ({ chat, page, server }) => {
  const id = await server.create();
  const seen = await server.write(id, reply("seen", "Seen"), begin("half"), append("half", "Begun"));
  await chat.open(id);
  await untilRead(server, id, seen);
  await chat.goOffline();
  const head = await server.write(id, finish("half"));
  await chat.comeBack();
  await untilRead(server, id, head);
  await expect(page.getByRole("separator")).toHaveCount(0);
});

test("what comes while the page is hidden, or scrolled away, stays unread", async ({ chat, page, server }) => {
  await page.clock.install();
  const id = await server.create({ title: "Unwatched" });
  const seen = await server.write(id, ...numbered(40), reply("seen", "Seen"));
  await chat.open(id);
  await untilRead(server, id, seen);

  await setHidden(page, true);
  const away = await server.write(id, reply("away", "While hidden"));
  await expect(chat.message("away")).toBeAttached();
  await setHidden(page, false);
  await expect(page.locator("[data-index]").filter({ has: page.getByRole("separator") })).toContainText("While hidden");
  await untilRead(server, id, away);

  await chat.scrollBy(-1500);
  await expect(chat.button("Jump to the latest")).toBeVisible();
  const below = await server.write(id, reply("below", "Further down"));
  await expect((await chat.list()).getByRole("link", { name: "Unwatched" })).toHaveAccessibleName("Unwatched Unread");
  // Past the delay of a mark, and behind any that it would have sent.
  await page.clock.runFor(1000);
  expect(await page.evaluate(async (url) => (await (await fetch(url)).json()).seq, `/api/v1${markOf(id)}`)).toBe(away);
  await page.keyboard.press("Escape");
  await chat.button("Jump to the latest").click();
  await untilRead(server, id, below);
});

/** Chromium can subscribe only through Google's service, so the mock's subscription stands in for that one call. */
async function turnOnPush({ chat, page, service }) {
  await page.exposeFunction("subscribeAtMock", (key) => service.subscribe(key));
  await page.addInitScript(() => {
    PushManager.prototype.getSubscription = async () => {
      const target = JSON.parse(sessionStorage.getItem("subscription"));
      const unsubscribe = async () => sessionStorage.removeItem("subscription");
      return target && { ...target, toJSON: () => target, unsubscribe };
    };
    PushManager.prototype.subscribe = async function ({ applicationServerKey }) {
      sessionStorage.setItem("subscription", JSON.stringify(await window.subscribeAtMock(applicationServerKey)));
      return this.getSubscription();
    };
  });
  await chat.goto("/settings");
  const section = page.getByRole("region", { name: "Notifications" });
  await section.getByRole("button", { name: "Turn on" }).click();
  await expect(section).toContainText("On for this device");
  const { endpoint } = await page.evaluate(() => JSON.parse(sessionStorage.getItem("subscription")));
  return { section, nextPush: () => service.pushes.take((push) => push.endpoint === endpoint) };
}

/** The real service worker, as the browser's push client and its notification tray drive it. */
async function browserSide(page, origin) {
  const devtools = await page.context().newCDPSession(page);
  const registered = new Promise((resolve) =>
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => first && resolve(first)),
  );
  await devtools.send("ServiceWorker.enable");
  const { registrationId } = await registered;
  const [worker] = page.context().serviceWorkers();
  await worker.evaluate(() => {
    const show = registration.showNotification.bind(registration);
    self.shown = 0;
    registration.showNotification = (...notice) => show(...notice).then(() => self.shown++);
  });
  let delivered = 0;
  return {
    /** Waits until it is shown: a look at the tray meanwhile can make Chromium forget the notification. */
    async deliver({ notice }) {
      await devtools.send("ServiceWorker.deliverPushMessage", { origin, registrationId, data: JSON.stringify(notice) });
      await expect.poll(() => worker.evaluate(() => self.shown)).toBe(++delivered);
    },
    tray: () =>
      worker.evaluate(async () =>
        (await registration.getNotifications()).map(({ title, body }) => `${title}: ${body}`),
      ),
    /** Only a real tap may open a window, so the one that is asked for is given back. */
    tap: () =>
      worker.evaluate(async () => {
        let opened = null;
        clients.openWindow = async (path) => {
          opened = path;
        };
        WindowClient.prototype.focus = async () => {};
        const [notification] = await registration.getNotifications();
        const event = new NotificationEvent("notificationclick", { notification });
        await new Promise((resolve) => dispatchEvent(Object.assign(event, { waitUntil: resolve })));
        return opened;
      }),
    /** The event names no new subscription, so the worker has to ask for one. */
    expire: (renewed) =>
      worker.evaluate((target) => {
        PushManager.prototype.subscribe = async () => target;
        return new Promise((waitUntil) =>
          dispatchEvent(Object.assign(new Event("pushsubscriptionchange"), { waitUntil })),
        );
      }, renewed),
  };
}

test("with the page closed, a push says that a turn ended or a permission waits, and a tap opens that message", async ({
  chat,
  page,
  server,
  service,
  network,
}) => {
  const { nextPush } = await turnOnPush({ chat, page, service });
  await page.goto("about:blank");
  const { deliver, tray, tap } = await browserSide(page, network.url);

  const id = await server.create({ title: "Nightly build" });
  await server.write(id, turn("t", "running"), REQUEST, ...numbered(80));
  await deliver(await nextPush());
  await expect.poll(tray).toEqual(["Nightly build: Needs your permission: Run tests"]);
  await chat.goto(await tap());
  await expect(chat.message("p")).toBeInViewport();

  await chat.goto("/settings");
  await expect(page.getByText("On for this device")).toBeVisible();
  await server.write(id, finish("p"), reply("a", "All <b>green</b>.", { turnId: "t" }), turn("t", "completed"));
  await deliver(await nextPush());
  await expect.poll(tray).toEqual(["Nightly build: All <b>green</b>."]);
  expect(await tap()).toBe(null);
  await expect(page.locator("[aria-current=location]")).toContainText("green");
  expect(await tray()).toEqual([]);
});

test("a tap wakes a page that slept on that conversation, and opens the message once it is back", async ({
  chat,
  page,
  server,
  service,
  network,
}) => {
  const { nextPush } = await turnOnPush({ chat, page, service });
  const { deliver, tray, tap } = await browserSide(page, network.url);
  const id = await server.create();
  await server.write(id, turn("t", "running"), put("q", "A question"));
  await chat.open(id);
  await chat.goOffline();
  await server.write(id, REQUEST, ...numbered(80));
  await deliver(await nextPush());
  await expect.poll(tray).toHaveLength(1);
  await tap();
  await expect(page).toHaveURL(/#p$/);
  await chat.comeBack();
  await expect(page.locator("[aria-current=location]")).toContainText("Run tests");
  await expect(chat.message("p")).toBeInViewport();
});

test("a notification goes when its conversation is read, and all go with a sign-out", async ({
  chat,
  page,
  server,
  service,
  network,
}) => {
  const { nextPush } = await turnOnPush({ chat, page, service });
  const { deliver, tray } = await browserSide(page, network.url);
  const ids = [await server.create({ title: "First" }), await server.create({ title: "Second" })];
  for (const id of ids) await server.write(id, turn("t", "running"));
  for (const id of ids) await server.write(id, turn("t", "completed"));
  for (const _ of ids) await deliver(await nextPush());
  await expect.poll(tray).toHaveLength(2);
  await chat.open(ids[0]);
  await expect.poll(tray).toEqual(["Second: Finished."]);
  await chat.goto("/settings");
  await chat.button("Sign out").click();
  await expect.poll(tray).toEqual([]);
  await expect.poll(() => page.evaluate(() => sessionStorage.getItem("subscription"))).toBe(null);
});

test("a subscription that the browser ends is replaced, with the page closed", async ({
  chat,
  page,
  server,
  service,
  network,
}) => {
  await turnOnPush({ chat, page, service });
  await page.goto("about:blank");
  const { expire } = await browserSide(page, network.url);
  const renewed = service.subscribe((await server.api("GET", "/push")).publicKey);
  await expire(renewed);

  const id = await server.create();
  await server.write(id, turn("t", "running"));
  await server.write(id, turn("t", "completed"));
  expect((await service.pushes.take(({ endpoint }) => endpoint === renewed.endpoint)).notice.tag).toBe(id);
});

test("turning notifications on says so if the worker cannot be installed", async ({ chat, page, network }) => {
  network.failing = /^GET \/$/;
  await chat.goto("/settings");
  const section = page.getByRole("region", { name: "Notifications" });
  await section.getByRole("button", { name: "Turn on" }).click();
  await expect(section.getByRole("alert")).toContainText("could not be stored");
});

test("a turn that was watched is not pushed, and nothing is once notifications are off", async ({
  chat,
  page,
  server,
  service,
  network,
}) => {
  const { section, nextPush } = await turnOnPush({ chat, page, service });
  await chat.button("Send a test").click();
  expect((await nextPush()).notice.body).toBe("Notifications reach this device.");

  const [watched, unwatched] = [await server.create(), await server.create()];
  await server.write(unwatched, turn("t", "running"));
  await chat.open(watched);
  await untilRead(server, watched, await server.write(watched, turn("t", "running")));
  await untilRead(server, watched, await server.write(watched, turn("t", "completed")));
  await server.write(unwatched, turn("t", "completed"));
  expect((await nextPush()).notice.tag).toBe(unwatched);

  await chat.goto("/settings");
  await section.getByRole("button", { name: "Turn off" }).click();
  await expect(section).toContainText("Off for this device");
  expect(await (await page.request.get(`${network.url}/api/v1/push`)).json()).toMatchObject({ endpoint: null });
});
