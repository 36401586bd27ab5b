// These run once for each version of the AI SDK.
import { execFileSync } from "node:child_process";
import { untilPrinted } from "@rejoin/testing";
import { ChatPage } from "../chat-page.ts";
import { expect } from "../fixtures.ts";
import { ROOT } from "./example-app.ts";
import { test, view } from "./example-fixtures.ts";

test("an answer outlasts a reload and shows in a second tab, and Stop then reaches the model", async ({
  app,
  page,
  chat,
}) => {
  const other = await chat.openTab();
  await page.reload();
  chat.call.say(" two");
  for (const tab of [chat, other]) {
    await tab.shows("Hello", "One two");
    await expect(tab.status).toHaveText("streaming");
  }
  await chat.press("Stop");
  await chat.call.closed;
  await expect(other.status).toHaveText("ready");

  await other.send("Go on");
  const next = await app.model.calls.take();
  expect(next.body.messages.map(({ content }) => content)).toEqual([
    expect.stringContaining("bakery"),
    "Hello",
    "One two",
    "Go on",
  ]);
  next.say("Three").finish();
  for (const tab of [chat, other]) await tab.shows("Hello", "One two", "Go on", "Three");
});

test("it outlasts a cut link, a silent one, and a sleep past the token's life", async ({ app, page, chat }) => {
  const { network, rejoin } = app;
  network.cut();
  chat.call.say(" two");
  network.restore();
  await chat.shows("Hello", "One two");

  network.stall();
  chat.call.say(" three");
  await chat.wake();
  await chat.shows("Hello", "One two three");

  const renewed = page.waitForResponse(/\/token$/);
  await new ChatPage(page, network).frozen(async () => {
    network.stall();
    await rejoin.advanceClock(3_600_000);
    chat.call.say(" four").finish();
  });
  await renewed;
  await chat.shows("Hello", "One two three four");
  await expect(chat.status).toHaveText("ready");
});

test("it outlasts a killed Rejoin, and the backend says that it is waiting", async ({ app, chat }) => {
  const warned = untilPrinted(app.backend, /kept in memory/);
  await app.rejoin.stop("SIGKILL");
  chat.call.say(" two");
  await warned;
  await app.rejoin.start();
  chat.call.say(" three").finish();
  await chat.wake();
  await chat.shows("Hello", "One two three");
  await expect(chat.status).toHaveText("ready");
});

test("a killed backend's answer is interrupted, keeps its text, and can be regenerated", async ({
  app,
  page,
  chat,
}) => {
  await app.killBackend();
  await expect(chat.status).toHaveText("The answer was interrupted.", { timeout: 45_000 });
  await app.startBackend();
  await page.reload();
  await expect(chat.status).toHaveText("The answer was interrupted.");
  await chat.shows("Hello", "One");

  const other = await chat.openTab();
  await chat.press("Regenerate");
  (await app.model.calls.take()).say("Afresh").finish();
  for (const tab of [chat, other]) {
    await tab.shows("Hello", "Afresh");
    await expect(tab.status).toHaveText("ready");
  }
});

test("an approval waits through a reload, is given in another tab, and its tool runs once", async ({
  app,
  page,
  chat,
}) => {
  chat.call.callTool("order", { loaves: 2 });
  await page.reload();
  const other = await chat.openTab();
  await chat.shows("Hello", 'Oneorder {"loaves":2}: approval-requested Approve');
  await other.press("Approve");
  (await app.model.calls.take()).say("Done").finish();
  for (const tab of [chat, other]) {
    await tab.shows("Hello", 'Oneorder {"loaves":2}: 2 ordered Done');
    await expect(tab.status).toHaveText("ready");
  }
  expect(app.model.calls.items).toEqual([]);
});

test("an answer goes on while its user is in another chat", async ({ app, page, chat }) => {
  await page.getByRole("link", { name: "New chat", exact: true }).click();
  await chat.shows();
  await chat.send("Other");
  (await app.model.calls.take()).say("Yes").finish();
  await expect(chat.chats).toHaveText(["Other", "Hello"]);
  await chat.chats.last().click();
  chat.call.say(" two").finish();
  await chat.shows("Hello", "One two");
  await expect(chat.status).toHaveText("ready");
});

test("a chat is listed, shown, read and prompted only for the user whose it is", async ({ app, chat, otherDevice }) => {
  const messages = [{ id: "u", role: "user", parts: [{ type: "text", text: "Mine now" }] }];
  const post = async (path) =>
    (await otherDevice.request.post(`${app.url}/api${path}`, { data: { id: chat.id, messages } })).status();
  const statuses = async () => [await post(`/chat/${chat.id}/token`), await post("/chat")];
  expect(await statuses()).toEqual([403, 403]);

  const other = view(otherDevice);
  await other.signIn(app, "another");
  await expect(other.status).toHaveText("ready");
  await expect(other.chats).toHaveCount(0);
  expect(await statuses()).toEqual([403, 403]);
  expect((await otherDevice.request.get(`${app.url}/chat/${chat.id}`)).status()).toBe(404);

  await other.press("Sign out");
  await expect(otherDevice.getByLabel("Name")).toBeVisible();
  await other.signIn(app, chat.user);
  await other.chats.click();
  chat.call.finish();
  await other.shows("Hello", "One");
  expect(app.model.calls.items).toEqual([]);
});

test.describe("on a host that ends a route's work with its response", () => {
  test.use({ isServerless: true });

  test("the whole answer is stored before the process is frozen", async ({ app, chat }) => {
    const frozen = untilPrinted(app.backend, /Frozen/);
    chat.call.say(" two").finish();
    await frozen;
    await chat.shows("Hello", "One two");
    await expect(chat.status).toHaveText("ready");
  });

  test("an answer that is frozen part way is interrupted, and adds nothing when it is thawed", async ({
    app,
    page,
    chat,
  }) => {
    app.backend.kill("SIGSTOP");
    chat.call.say(" two");
    await expect(chat.status).toHaveText("The answer was interrupted.", { timeout: 45_000 });
    const frozen = untilPrinted(app.backend, /Frozen/);
    app.backend.kill("SIGCONT");
    await frozen;
    // It says so just before it stops itself, and a signal sent in between would be lost.
    await expect.poll(() => execFileSync("ps", ["-o", "stat=", "-p", `${app.backend.pid}`]).toString()).toMatch(/^T/);
    app.backend.kill("SIGCONT");
    await chat.call.closed;
    await page.reload();
    await expect(chat.status).toHaveText("The answer was interrupted.");
    await chat.shows("Hello", "One");
  });
});

test("the library's own tests pass on its tarball and this AI SDK", async ({ app }) => {
  test.slow();
  const vitest = ["vitest", "run", "--config=packages/ai-sdk/test/packed.config.ts"];
  expect(await app.run("npx", vitest, { cwd: ROOT, env: { REJOIN_TEST_APP: app.folder } })).toMatch(/Tests.*passed/);
});
