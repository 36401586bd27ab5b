import { once } from "node:events";
import { createServer } from "node:http";
import { put, reply, startTlsProxy, TestServer } from "@rejoin/testing";
import { markOf, untilRead } from "../attention.ts";
import { untilStored } from "../browser-storage.ts";
import { ChatPage } from "../chat-page.ts";
import { doubleClick, joinAsGuest, openSettings } from "../device.ts";
import { expect, test } from "../fixtures.ts";

test("a read mark that failed is sent once the link is back, even from another screen", async ({
  chat,
  server,
  network,
}) => {
  const id = await server.create();
  const head = await server.write(id, reply("a", "Seen"));
  network.failing = /^PUT .*read-mark/;
  await chat.open(id);
  await expect.poll(() => network.requests).toContain(`PUT /api/v1${markOf(id)}`);
  await openSettings(chat);
  await chat.goOffline();
  await chat.comeBack();
  await untilRead(server, id, head);
});

test("a page that nobody has touched for a while reads nothing, until someone does", async ({ chat, page, server }) => {
  await page.clock.install();
  const id = await server.create();
  const seen = await server.write(id, reply("a", "Seen"));
  await chat.open(id);
  await untilRead(server, id, seen);
  await page.clock.fastForward(31_000);
  await expect(chat.status).toHaveText("Live");
  const unseen = await server.write(id, reply("b", "To an empty chair"));
  await expect(chat.message("b")).toBeVisible();
  // Past the delay of a mark, and behind any that it would have sent.
  await page.clock.runFor(1000);
  expect(await page.evaluate(async (url) => (await (await fetch(url)).json()).seq, `/api/v1${markOf(id)}`)).toBe(seen);
  await page.mouse.move(200, 300);
  await untilRead(server, id, unseen);
});

test("a drag that ends outside a dialog leaves it open, and a click there closes it", async ({
  chat,
  page,
  server,
}) => {
  await chat.open(await server.create({ title: "Old title" }));
  await chat.button("Conversation options").click();
  await chat.button("Rename").click();
  await page.getByLabel("Title", { exact: true }).fill("Half typed");
  await page.getByRole("heading", { name: "Rename conversation" }).hover();
  await page.mouse.down();
  await page.mouse.move(5, 5);
  await page.mouse.up();
  await expect(page.getByLabel("Title", { exact: true })).toHaveValue("Half typed");
  await page.mouse.click(5, 5);
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("a double click acts once, though the first click's work is done before the second", async ({
  chat,
  page,
  server,
  network,
}) => {
  await chat.goto("/settings");
  await doubleClick(page.getByRole("region", { name: "Starting" }).getByRole("button").first(), () =>
    expect(page.getByText("Auto-resume is on")).toBeVisible(),
  );
  // Behind any request that the second click made.
  await page.evaluate(() => fetch("/api/v1/session"));
  await server.api("PATCH", "/settings", { autoResume: false });
  expect(network.requests.filter((line) => line === "PATCH /api/v1/settings")).toHaveLength(1);
});

test("an error in sharing goes when the link is back, or when a later change works", async ({
  chat,
  page,
  otherDevice,
  server,
  network,
}) => {
  const id = await server.create();
  await joinAsGuest({ server, network }, otherDevice, id, "Linus");
  await chat.open(id);
  await chat.button("Conversation options").click();
  await chat.button("Share").click();
  const [choice, error] = [page.getByLabel("Linus"), page.getByRole("dialog").getByRole("alert")];
  await expect(choice).toHaveValue("write");
  await chat.goOffline();
  await choice.selectOption("No access");
  await expect(error).toBeVisible();
  await chat.comeBack();
  await expect(error).toHaveCount(0);

  network.failing = /^DELETE/;
  await choice.selectOption("No access");
  await expect(error).toBeVisible();
  await choice.selectOption("Can read");
  await expect(choice).toHaveValue("read");
  await expect(error).toHaveCount(0);
});

test("a search that failed is made again when the link is back", async ({ chat, page, server }) => {
  await chat.open(await server.create({ title: "About wombats" }));
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("option", { name: "About wombats" })).toBeVisible();
  await chat.goOffline();
  await page.getByRole("combobox", { name: "Search" }).fill("wombats");
  await expect(page.getByRole("dialog").getByRole("alert")).toBeVisible();
  await chat.network.restore();
  await expect(page.getByRole("dialog").getByRole("alert")).toHaveCount(0);
  await expect(page.getByRole("option", { name: "About wombats" })).toBeVisible();
});

test("the owner sees that a member, and not the agent, wrote an answer", async ({
  chat,
  otherDevice,
  server,
  network,
}) => {
  const id = await server.create();
  const guest = await joinAsGuest({ server, network }, otherDevice, id, "Ada");
  await guest.write(put("asked", "A question"), reply("posed", "Trust me"));
  await guest.unshare();
  await chat.open(id);
  await expect(chat.message("asked")).toContainText(/^Ada/);
  await expect(chat.message("posed")).toContainText("Written by Ada, not by the agent");
});

test("the browser is asked to keep its storage once a prompt waits in it", async ({ chat, page, server }) => {
  await page.addInitScript(() => {
    navigator.storage.persist = async () => {
      window.isPersisted = true;
    };
  });
  await chat.open(await server.create({ agent: "demo" }));
  await chat.goOffline();
  await chat.send("Only on this device");
  await expect.poll(() => page.evaluate(() => window.isPersisted)).toBe(true);
});

test.describe(() => {
  test.use({ serviceWorkers: "allow", ignoreHTTPSErrors: true });

  test("the page opens from the device behind a proxy that answers 404", async ({ chat, page, server, network }) => {
    const id = await server.create();
    await server.write(id, reply("a", "Kept words"));
    await chat.open(id);
    await untilStored(page, "Kept words");
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    expect((await chat.goto("/no-such-page")).status()).toBe(404);

    network.close();
    const tunnel = createServer((_, response) => response.writeHead(404).end("No such tunnel"));
    await once(tunnel.listen(Number(new URL(network.url).port), "127.0.0.1"), "listening");
    try {
      await chat.goto(`/c/${id}`);
      await expect(chat.message("a")).toContainText("Kept words");
    } finally {
      tunnel.close().closeAllConnections();
    }
  });
});

test.describe(() => {
  test.use({ ignoreHTTPSErrors: true });

  test("a pairing code says when it has been used, or has grown too old", async ({ page }) => {
    const tls = await startTlsProxy(false);
    const server = await TestServer.start({}, ["--public-url", tls.url]);
    tls.target = server.url;
    try {
      await page.clock.install();
      await page.goto(/Sign in: (\S+)/.exec(server.log)[1]);
      const desk = new ChatPage(page, tls);
      await openSettings(desk);
      await desk.button("Pair a phone").click();
      const link = await page.getByLabel("Pairing link", { exact: true }).textContent();
      await server.request("POST", "/session", { code: new URL(link).hash.slice(1) }, {});
      await expect(page.getByRole("dialog")).toContainText("The code has been used");
      await expect(page.getByLabel("Pairing code")).toHaveCount(0);

      await desk.button("New code").click();
      await expect(page.getByLabel("Pairing code")).toBeVisible();
      await page.clock.fastForward(5 * 60_000);
      await expect(page.getByRole("dialog")).toContainText("The code has expired");
    } finally {
      tls.close();
      await server.destroy();
    }
  });
});
