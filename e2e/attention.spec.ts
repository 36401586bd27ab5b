import { append, begin, finish, numbered, reply, turn } from "@rejoin/testing";
import { markOf, REQUEST, untilRead } from "./attention.ts";
import { expect, test } from "./fixtures.ts";

const setHidden = (page, hidden) =>
  // Headless Chromium never hides a page.
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

test("the list shows what is working, what needs you and what is unread @phone", async ({
  chat,
  page,
  server,
  isMobile,
}) => {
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

test("after a sleep, the receipt and the way back are both in sight @phone", async ({ chat, server }) => {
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
