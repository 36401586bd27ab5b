// Installing the page and its notifications, both of which the headless shell lacks.
import { finish, MockPushService, numbered, put, reply, TestServer, turn } from "@rejoin/testing";
import { markOf, REQUEST, untilRead } from "./attention.ts";
import { browserTest, expect } from "./fixtures.ts";
import { WHOLE_CHROMIUM } from "./playwright.config.ts";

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
test.use({ launchOptions: WHOLE_CHROMIUM, serviceWorkers: "allow", permissions: ["notifications"] });

test("the browser finds it installable", async ({ chat, page }) => {
  await chat.goto("/");
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const devtools = await page.context().newCDPSession(page);
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  // A test's browser profile is a private one.
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
  const { errors, manifest } = await devtools.send("Page.getAppManifest");
  expect([errors, manifest.display]).toEqual([[], "kStandalone"]);
  for (const { url } of manifest.icons)
    expect((await page.request.get(url)).headers()["content-type"]).toBe("image/png");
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
    /** As Safari does, which shows each notice beside the last. */
    ignoreTags: () =>
      worker.evaluate(() => {
        const tray = [];
        registration.getNotifications = async () => [...tray];
        registration.showNotification = async (title, options) => {
          const shown = { title, ...options, close: () => tray.splice(tray.indexOf(shown), 1) };
          tray.push(shown);
          self.shown++;
        };
      }),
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

test("a notification goes when its conversation is read on another device", async ({
  chat,
  page,
  server,
  service,
  network,
}) => {
  const { nextPush } = await turnOnPush({ chat, page, service });
  await page.goto("about:blank");
  const { deliver, tray } = await browserSide(page, network.url);
  const notifyAndRead = async () => {
    const id = await server.create();
    await server.write(id, turn("t", "running"));
    const seq = await server.write(id, turn("t", "completed"));
    await deliver(await nextPush());
    await expect.poll(tray).toHaveLength(1);
    await server.api("PUT", markOf(id), { seq });
  };
  await notifyAndRead();
  await deliver(await nextPush());
  await expect.poll(tray).toEqual([]);

  // An iPhone is sent no word of the reading, and finds out when the app opens.
  await notifyAndRead();
  await chat.goto("/");
  await expect.poll(tray).toEqual([]);
});

test("a notification replaces the last of its conversation, in a browser that ignores tags", async ({
  chat,
  page,
  service,
  network,
}) => {
  await turnOnPush({ chat, page, service });
  const { deliver, tray, ignoreTags } = await browserSide(page, network.url);
  await ignoreTags();
  for (const [tag, body] of Object.entries({ a: "old", b: "other" }).concat([["a", "new"]]))
    await deliver({ notice: { title: tag, body, tag, path: "/" } });
  expect(await tray()).toEqual(["b: other", "a: new"]);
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
