import { realpathSync } from "node:fs";
import { numbered, put, reply } from "@rejoin/testing";
import { expect, test } from "../fixtures.ts";

const at = (second) => new Date(Date.UTC(2030, 11, 28, 22, 30, second)).toISOString();
const worked = (id, from, to) => ({
  type: "turn.put",
  turn: { id, status: "completed", startedAt: at(from), completedAt: at(to), usage: USAGE },
});
const USAGE = { inputTokens: 123_456_789, outputTokens: 12_345_678 };

/** The text of each element that is cut off, or reaches past the window. */
const cutOff = (root) =>
  [root, ...root.querySelectorAll("*")]
    .filter((it) => it.clientWidth > 1 && it.scrollWidth > it.clientWidth + 1)
    .map((it) => it.textContent.slice(0, 40));

test("two panels fit beside the chat on a small laptop", async ({ chat, page, server }) => {
  await page.setViewportSize({ width: 1280, height: 768 });
  const id = await server.create();
  await server.write(id, ...numbered(120), worked("t", 0, 3599), put("p", "Last", { turnId: "t", createdAt: at(0) }));
  await chat.open(id);
  const panels = [await chat.openPanel("Prompt history"), await chat.openPanel("Usage")];
  await expect(panels[0].getByText("59m 59s")).toBeVisible();
  await expect(panels[1].getByRole("table")).toBeVisible();
  for (const width of [1024, 1280]) {
    await page.setViewportSize({ width, height: 768 });
    for (const panel of panels) await expect.poll(() => panel.locator("html").evaluate(cutOff)).toEqual([]);
    for (const frame of await page.locator("iframe").all()) await expect(frame).toBeInViewport({ ratio: 1 });
  }
});

test("on a small phone the title is readable, and Back closes a panel", async ({ chat, page, server }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  const id = await server.create({ title: "Rich content demo", agent: "demo", workspace: realpathSync(server.home) });
  await server.write(id, put("first", "The first"), ...numbered(30).map(({ message }) => reply(message.id, "Text")));
  await chat.goto("/settings");
  await chat.goto(`/c/${id}#m30`);
  await expect(chat.button("Terminal")).toBeVisible();
  const isWhole = (it) => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight + 1;
  expect(await page.getByRole("heading", { level: 1 }).evaluate(isWhole)).toBe(true);

  await chat.openPanel("Prompt history");
  await page.goBack();
  await expect(chat.button("Back to the chat")).toBeHidden();
  expect(page.url()).toContain(id);

  // Closed in any other way, it leaves no step behind for Back.
  await (await chat.openPanel("Prompt history")).getByLabel("Go to prompt 1").click();
  await chat.settled();
  await expect(chat.message("first")).toBeInViewport();
  await chat.openPanel("Usage");
  await chat.button("Back to the chat").click();
  await expect.poll(() => page.evaluate(() => navigation.currentEntry.index)).toBe(1);
  await page.goBack();
  await expect(page).toHaveURL(/settings/);
});

test("prompt history gives an old starred prompt the duration that it has among all", async ({ chat, server }) => {
  const id = await server.create();
  await server.write(
    id,
    worked("t", 0, 50),
    put("starred", "Starred one", { turnId: "t", createdAt: at(0) }),
    put("next", "Sent meanwhile", { turnId: "t", createdAt: at(10) }),
    ...numbered(70),
  );
  await server.api("PUT", `/conversations/${id}/stars/starred`);
  await chat.open(id);
  const panel = await chat.openPanel("Prompt history");
  await panel.getByRole("button", { name: "Starred" }).click();
  await expect(panel.getByTitle("How long the agent worked")).toHaveText(["10s"]);
  await panel.getByRole("button", { name: "All" }).click();
  await expect
    .poll(() => server.api("GET", "/plugins/prompt-history/storage"))
    .toEqual({ values: { starredOnly: false } });
});
