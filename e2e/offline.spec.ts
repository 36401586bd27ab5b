import { edit, numbered, put, remove, reply } from "@rejoin/testing";
import { stored, untilStored } from "./browser-storage.ts";
import { watchSession } from "./device.ts";
import { expect, test } from "./fixtures.ts";

test.use({ serviceWorkers: "allow" });

const untilInstalled = (page) => page.waitForFunction(() => navigator.serviceWorker.controller);
const buildOf = (page) => page.locator("meta[name=build]").getAttribute("content");

function unplug(network) {
  network.cut();
  network.losingReplies = /./;
}

async function visited({ chat, page, server }, fields, ...ops) {
  const id = await server.create(fields);
  const words = `Words of ${id}`;
  await server.write(id, ...ops, reply("last", words));
  await chat.open(id);
  await untilStored(page, words);
  await untilInstalled(page);
  // Or the browser's own cache could stand in for the worker's.
  await (await page.context().newCDPSession(page)).send("Network.clearBrowserCache");
  return { id, words };
}

test("opened with no network, it shows its copy as stale, takes prompts, and recovers", async ({
  chat,
  page,
  server,
  network,
  model,
}) => {
  const { id, words } = await visited(
    { chat, page, server },
    { title: "On the train", agent: "model" },
    ...numbered(2),
  );
  unplug(network);
  await server.write(id, remove("m1"), edit("m2", { text: "edited meanwhile" }), put("m3", "added meanwhile"));

  await chat.goto("/");
  await chat.send("A new chat, begun offline");
  await expect(await chat.list()).toContainText("This list may be out of date");
  await expect(page.getByRole("link", { name: "A new chat, begun offline Unsent" })).toBeVisible();
  await page.getByRole("link", { name: "On the train" }).click();
  await expect(page.getByText(/^Saved on this device/)).toBeVisible();
  await page.goBack();
  await page.goForward();
  await expect(chat.messages).toContainText(["message 1", "message 2", words]);
  await expect(chat.status).toHaveText("Offline");
  await expect(chat.transcript).toHaveAttribute("data-stale");
  await expect(page.getByText(/^Saved on this device/)).toBeVisible();
  await chat.send("Typed in a tunnel");
  await expect(page.getByText("It will be sent when you are back online")).toBeVisible();
  await page.reload();
  await expect(chat.transcript.getByText("Typed in a tunnel")).toBeVisible();
  await expect(page.getByText(/^Saved on this device/)).toBeVisible();

  await chat.comeBack();
  const calls = [await model.calls.take(), await model.calls.take()];
  for (const call of calls) call.finish();
  await expect(chat.status).toHaveText("Live");
  await expect(chat.messages).toContainText(["edited meanwhile", words, "added meanwhile", "Typed in a tunnel"]);
  await expect(chat.message("m1")).toHaveCount(0);
  await expect(chat.receipt).toContainText("1 updated, 1 removed");
  await expect(page.getByText(/^Saved on this device/)).toHaveCount(0);
  expect((await server.messages(id)).filter(({ text }) => text === "Typed in a tunnel")).toHaveLength(1);
  await expect(await chat.list()).toContainText("A new chat, begun offline");
  expect(await stored(page)).not.toContain("/api/");
});

test("a proxy's own sign-in takes the app's place, however late it comes", async ({ chat, page, server, network }) => {
  const { id, words } = await visited({ chat, page, server });
  await page.goto("about:blank");
  network.cut();
  network.rewrite = () => "<h1>Sign in to the proxy</h1>";
  const held = network.hold(/^GET \/c\//);
  await chat.goto(`/c/${id}`);
  await expect(chat.message("last")).toContainText(words);
  held.release();
  await expect(page.getByRole("heading", { name: "Sign in to the proxy" })).toBeVisible();
});

test("it opens as well when a proxy has no server behind it, or the link hangs", async ({
  chat,
  page,
  server,
  network,
}) => {
  const { id, words } = await visited({ chat, page, server }, {}, reply("code", "```js\nconst answer = 42;\n```"));
  network.cut();
  network.failing = /./;
  await page.reload();
  await expect(chat.message("last")).toContainText(words);
  await expect(chat.message("code").locator(".hljs-keyword")).toHaveText("const");

  await page.goto("about:blank");
  network.restore();
  const held = network.hold(/^GET \/c\//);
  network.tamper = (frame) => (frame.type === "subscribed" ? null : frame);
  await chat.goto(`/c/${id}`);
  await expect(chat.message("last")).toContainText(words);
  await expect(chat.status).toHaveText("Catching up");
  held.release();
  network.cut();
  await chat.comeBack();
  await expect(chat.status).toHaveText("Live");
});

test("installed, it keeps recent conversations that were never opened on it", async ({
  chat,
  page,
  server,
  network,
}) => {
  // Chromium cannot be told to display a tab as an app.
  await page.addInitScript(() => {
    const match = matchMedia;
    window.matchMedia = (query) => match(query === "(display-mode: standalone)" ? "all" : query);
  });
  const id = await server.create({ title: "From the desk" });
  await server.write(id, reply("a", "Written at the desk"));
  await chat.goto("/");
  await untilStored(page, "Written at the desk");
  await untilInstalled(page);
  unplug(network);
  await chat.goto(`/c/${id}`);
  await expect(chat.message("a")).toContainText("Written at the desk");
  expect((await server.api("GET", `/conversations/${id}/read-mark`)).firstUnreadId).toBe("a");
});

test("a conversation that is deleted elsewhere leaves the device", async ({ chat, page, server, network }) => {
  const { id } = await visited({ chat, page, server }, {});
  const open = await visited({ chat, page, server }, {});
  // Out of the list, and still there.
  await server.api("PATCH", `/conversations/${id}`, { archived: true });
  const isChecked = ({ rows }) => rows?.some((row) => row.id === id && row.archived);
  await expect.poll(() => network.fromServer.some(isChecked)).toBe(true);
  expect(await stored(page)).toContain(id);
  for (const gone of [id, open.id]) await server.api("DELETE", `/conversations/${gone}`);
  await expect.poll(() => stored(page)).not.toMatch(new RegExp(`${id}|${open.id}`));
});

const LEAVINGS = {
  async "signing out"({ chat }) {
    await chat.goto("/settings");
    await chat.button("Sign out").click();
  },
  async "being revoked"({ revoke }) {
    await revoke();
  },
  async "being revoked while closed"({ chat, page, revoke }) {
    await page.goto("about:blank");
    await revoke();
    await chat.goto("/");
  },
};
for (const [name, leave] of Object.entries(LEAVINGS)) {
  test(`${name} clears the copy`, async ({ chat, page, server }) => {
    const { id } = await visited({ chat, page, server }, { title: "A private title" });
    await untilStored(page, "listConversations");
    const { revoke, isLive } = await watchSession({ page, server });
    await leave({ chat, page, revoke });
    await expect(page.getByText("Sign in to Rejoin")).toBeVisible();
    await expect.poll(() => stored(page)).not.toMatch(new RegExp(`${id}|A private title`));

    // The end of a session cancels its user's links, and can reach the server after the page has signed out.
    await expect.poll(isLive).toBe(false);
    // An installed app has no address bar.
    await page.getByLabel("Sign-in link").fill(` ${(await server.api("POST", "/sign-in-links")).url}\n`);
    await chat.button("Sign in").click();
    await expect(chat.composer).toBeVisible();
  });
}

test("the next user of a browser gets no copy of the last one's, from any tab", async ({
  chat,
  page,
  server,
  network,
}) => {
  const { id } = await visited({ chat, page, server }, {});
  const other = await page.context().newPage();
  await other.goto(
    `${network.url}/sign-in${new URL((await server.api("POST", "/invitations", { name: "Next" })).url).hash}`,
  );
  await other.getByRole("button", { name: "Switch" }).click();
  await expect(chat.status).toHaveText("Removed");
  await expect(chat.messages).toHaveCount(0);
  await expect.poll(() => stored(page)).not.toContain(id);
});

test.describe("after an upgrade", () => {
  async function nextBuild({ page, network }) {
    const old = await buildOf(page);
    network.rewrite = (text) => text.replaceAll(new RegExp(`(?<!static/)${old}`, "g"), "next-build");
  }
  const cacheNames = (page) => page.evaluate(() => caches.keys());

  /** A browser does not replace a worker that has a request under way. */
  async function keepWorkerBusy({ page, network }) {
    const { answered } = network.hold(/\?held/);
    await page.evaluate(async () => {
      await (await caches.open((await caches.keys())[0])).delete("/icon.svg", { ignoreVary: true });
      void fetch("/icon.svg?held");
    });
    await answered;
  }

  test("a page that is in use offers to reload, keeps its draft, and then opens offline as the new one", async ({
    chat,
    page,
    server,
    network,
  }) => {
    await visited({ chat, page, server }, { agent: "demo" });
    await chat.composer.pressSequentially("Half a thought");
    await keepWorkerBusy({ page, network });
    await chat.goOffline();
    await nextBuild({ page, network });
    await chat.comeBack();
    await expect.poll(() => cacheNames(page)).toEqual(["rejoin-next-build"]);
    await chat.button("Reload").click();
    await expect.poll(() => buildOf(page)).toBe("next-build");
    await expect(chat.composer).toHaveValue("Half a thought");
    unplug(network);
    await page.reload();
    expect(await buildOf(page)).toBe("next-build");
  });

  test("an old page that opened offline, and is untouched, reloads by itself", async ({
    chat,
    page,
    server,
    network,
  }) => {
    const { id } = await visited({ chat, page, server }, {});
    unplug(network);
    await nextBuild({ page, network });
    // Playwright's looking at a page counts as touching it, so only the traffic is watched.
    expect(await (await page.reload()).text()).not.toContain("next-build");
    const reloaded = page.waitForEvent("load");
    // The worker's own request for the page passes. The reload's is too slow to be waited for.
    network.hold(new RegExp(`GET /c/${id}`));
    network.restore();
    await reloaded;
    expect(await buildOf(page)).toBe("next-build");
    await expect(chat.status).toHaveText("Live");
  });

  test("servers that disagree about the build do not make it reload for ever", async ({
    chat,
    page,
    server,
    network,
  }) => {
    const id = await server.create();
    network.rewrite = (text, path) => (path === "/build.json" ? '{"build":"next-build"}' : text);
    await chat.goto(`/c/${id}`);
    await expect.poll(() => network.requests.filter((line) => line === "GET /build.json")).toHaveLength(2);
    await expect(chat.button("Reload")).toBeVisible();
    await untilInstalled(page);
    expect(network.requests.filter((line) => line === `GET /c/${id}`)).toHaveLength(2);
  });
});
