import { put, reply } from "@rejoin/testing";
import { stored, untilStored } from "../browser-storage.ts";
import { ChatPage } from "../chat-page.ts";
import { linkTo, openSettings, signInScreen, watchSession } from "../device.ts";
import { expect, test } from "../fixtures.ts";
import { goBack } from "../forks.ts";

for (const how of ["signing out", "being revoked"]) {
  test(`after ${how}, a reload with no network shows the sign-in screen`, async ({ chat, page, server, network }) => {
    await chat.goto("/settings");
    if (how === "signing out") await chat.button("Sign out").click();
    else await (await watchSession({ page, server })).revoke();
    await expect(signInScreen(page)).toBeVisible();
    network.cut();
    await chat.goto("/");
    await expect(signInScreen(page)).toBeVisible();
  });
}

test("a revoked device keeps its drafts for their author", async ({ chat, page, server }) => {
  await chat.goto(await linkTo(server));
  await chat.composer.fill("Half a thought");
  await (await watchSession({ page, server })).revoke();
  await expect(signInScreen(page)).toBeVisible();
  await chat.goto(await linkTo(server));
  await expect(chat.composer).toHaveValue("Half a thought");
});

test("a tab that slept through a sign-out ends with no network, and saves nothing", async ({
  chat,
  page,
  server,
  network,
}) => {
  const id = await server.create({ title: "A private title" });
  await server.write(id, reply("a", "A private answer"));
  await chat.open(id);
  await untilStored(page, "A private answer");
  const other = new ChatPage(await page.context().newPage(), network);
  network.stall();
  await other.goto("/settings");
  await expect(other.button("Sign out")).toBeVisible();
  await chat.frozen(async () => {
    await other.button("Sign out").click();
    await expect(signInScreen(other.page)).toBeVisible();
    await expect.poll(() => stored(other.page)).not.toContain("A private");
    network.cut();
  });
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await expect(signInScreen(page)).toBeVisible();
  expect(await stored(page)).not.toContain("A private");
});

test("a tab that hears of no sign-out still sends none of its prompts", async ({ chat, page, server, network }) => {
  // As in the back-forward cache, which is told of no change to storage.
  await page.addInitScript(() => addEventListener("storage", (event) => event.stopImmediatePropagation()));
  const id = await server.create({ agent: "demo" });
  await chat.open(id);
  const other = new ChatPage(await page.context().newPage(), network);
  await other.goto("/settings");
  await expect(other.button("Sign out")).toBeVisible();
  await chat.goOffline();
  await chat.send("Never to run");
  await untilStored(page, id);
  await expect(chat.composer).toHaveValue("");
  await other.button("Sign out").click();
  await other.button("Delete and sign out").click();
  await expect(signInScreen(other.page)).toBeVisible();
  await other.page.close();
  network.restore();
  await expect(signInScreen(page)).toBeVisible();
  expect(await server.messages(id)).toEqual([]);
});

test("a sign-out that the server never heard of is not undone by an old link, and ends with a new one", async ({
  chat,
  page,
  server,
  network,
}) => {
  await chat.goto("/");
  const session = await watchSession({ page, server });
  await openSettings(chat);
  network.failing = /^DELETE \/api\/v1\/session/;
  await chat.button("Sign out").click();
  await expect(signInScreen(page)).toBeVisible();
  await chat.goto("/sign-in#stale");
  await expect(page.getByText("has been used")).toBeVisible();

  await chat.goto(await linkTo(server));
  await expect(chat.composer).toBeVisible();
  expect(await session.isLive()).toBe(false);
});

test("a sign-out with no network leaves no cookie that works, and the server is told later", async ({
  chat,
  page,
  server,
  network,
}) => {
  await chat.goto("/settings");
  const session = await watchSession({ page, server });
  await expect(chat.button("Sign out")).toBeVisible();
  network.cut();
  await chat.button("Sign out").click();
  await expect(signInScreen(page)).toBeVisible();
  expect((await page.request.get(`${server.url}/api/v1/conversations`)).status()).toBe(401);
  expect(await session.isLive()).toBe(true);

  await chat.comeBack();
  await expect.poll(session.isLive).toBe(false);
  await expect.poll(() => page.context().cookies()).toEqual([]);
});

test("signing out warns of an edit that has not been sent", async ({ chat, page, server }) => {
  const id = await server.create({ agent: "demo" });
  await server.write(id, put("p", "heron"));
  await chat.open(id);
  await (await goBack(chat, "heron", "Edit this prompt")).getByRole("textbox").fill("A long rewording");
  await page.keyboard.press("Escape");
  await openSettings(chat);
  await chat.button("Sign out").click();
  await expect(page.getByRole("dialog")).toContainText("the only copy of 1 draft.");
});
