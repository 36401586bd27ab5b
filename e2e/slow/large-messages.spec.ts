import { append, begin, finish, makePng, numbered, put, remove, reply } from "@rejoin/testing";
import { stored } from "../browser-storage.ts";
import { expect, test } from "../fixtures.ts";

const lines = (word) => Array.from({ length: 200 }, (_, nth) => `${word} ${nth} of a long text`).join("\n");
const thought = (id, word) => reply(id, lines(word), { kind: "reasoning" });
const image = () =>
  reply("image", "Noise", {
    kind: "image",
    data: { mediaType: "image/png", base64: makePng(300, 200).toString("base64") },
  });

/** What `stored` shows of a body is only when it was saved. */
const countBodies = async (page) => (await stored(page)).split('"bytes"').length - 1;

test("a long thought stays where it is being read when it ends", async ({ chat, server, network }) => {
  const id = await server.create();
  await server.write(id, begin("r", { kind: "reasoning" }), append("r", lines("Line")));
  await chat.open(id);
  await chat.button("Thinking…").click();
  await chat.settled();
  await chat.transcript.evaluate((scroller) => scroller.scrollTo({ top: 1500 }));
  await expect(chat.button("Jump to the latest")).toBeVisible();
  const whole = network.hold(/around=r/);
  await server.write(id, finish("r"));
  await whole.answered;
  await expect(chat.message("r")).toContainText(/Line 199.*Loading…/s);
  whole.release();
  await expect(chat.message("r")).not.toContainText("Loading…");
  await expect(chat.transcript).toHaveJSProperty("scrollTop", 1500);
});

test("an unfolded thought that scrolls back into view has its whole height at once", async ({ chat, page, server }) => {
  const id = await server.create();
  await server.write(id, thought("r", "Line"), ...numbered(40));
  await chat.open(id);
  await chat.scrollUpTo("r");
  await chat.button("Reasoning").click();
  await expect(chat.message("r")).toContainText("Line 199");
  await chat.button("Jump to the latest").click();
  await expect(chat.message("r")).toHaveCount(0);
  await page.evaluate(() => {
    new MutationObserver(() => {
      window.firstShown ??= document.querySelector("[data-message-id=r]")?.textContent;
    }).observe(document.body, { subtree: true, childList: true });
  });
  await chat.scrollUpTo("r");
  expect(await page.evaluate(() => window.firstShown)).toContain("Line 199");
});

test("what was fetched for a message leaves the device with that message", async ({ chat, page, server }) => {
  const id = await server.create();
  await server.write(id, thought("r", "Secret"), image());
  await chat.open(id);
  await chat.button("Reasoning").click();
  await expect.poll(() => countBodies(page)).toBe(2);
  await server.write(id, remove("image"));
  await expect.poll(() => countBodies(page)).toBe(1);
  await server.write(id, reply("r", "Redacted", { kind: "reasoning" }));
  await expect.poll(() => countBodies(page)).toBe(0);
});

test("nothing is kept of a conversation that is read in the trash", async ({ chat, page, server }) => {
  const id = await server.create();
  await server.write(id, image());
  await server.api("PATCH", `/conversations/${id}`, { trashed: true });
  await chat.goto(`/c/${id}`);
  await expect(page.getByRole("img", { name: "Noise", exact: true })).toBeVisible();
  expect(await countBodies(page)).toBe(0);
});

test("a picture that fails says why, and can be tried again", async ({ chat, page, server, network }) => {
  const id = await server.create();
  await server.write(id, put("p", "Show me"), image());
  network.failing = /pictures/;
  await chat.open(id);
  await expect(chat.message("image")).toContainText("The picture could not be loaded");
  network.failing = null;
  await chat.button("Try again").click();
  await expect(page.getByRole("img", { name: "Noise", exact: true })).toBeVisible();
});

test("a request for a long message that hangs is given up", async ({ chat, page, server, network }) => {
  const id = await server.create();
  await server.write(id, thought("r", "Line"));
  await page.clock.install();
  await chat.open(id);
  const whole = network.hold(/around=r/);
  await chat.button("Reasoning").click();
  await whole.answered;
  // In steps, so that heartbeats come between and the socket is not taken for dead.
  await expect(async () => {
    await page.clock.runFor(3000);
    await expect(chat.button("Try again")).toBeVisible({ timeout: 200 });
  }).toPass({ intervals: [100] });
  await chat.button("Try again").click();
  await expect(chat.message("r")).toContainText("Line 199");
});
