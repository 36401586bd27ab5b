// What the parts around the chat do and show after a lost reply, a reload or a loss of access.
import { realpathSync } from "node:fs";
import { numbered, put } from "@rejoin/testing";
import { untilStored } from "../browser-storage.ts";
import { joinAsGuest } from "../device.ts";
import { expect, test } from "../fixtures.ts";

test("an invitation or a token whose reply is lost is made once, however often it is asked for", async ({
  chat,
  page,
  server,
  network,
}) => {
  await chat.goto("/settings");
  for (const [field, verb, secret, list] of [
    ["Their name", "Invite", "Invitation link", "users"],
    ["What it is for", "Create", "New token", "credentials"],
  ]) {
    const made = async () =>
      (await server.api("GET", `/${list}`))[list].filter(({ name, label }) => (name ?? label) === "Lost");
    await page.getByLabel(field).fill("Lost");
    network.losingReplies = /^POST \/api\/v1\/(invitations|tokens)/;
    await chat.button(verb).click();
    await expect(page.getByRole("alert").filter({ hasText: /./ })).toBeVisible();
    network.restore();
    await chat.button(verb).click();
    const shown = page.getByLabel(secret, { exact: true });
    await expect(shown).toBeVisible();
    expect(await made()).toHaveLength(1);

    // Once it has worked, the same name is a new request.
    await expect(page.getByLabel(field)).toHaveValue("");
    await page.getByLabel(field).fill("Lost");
    await chat.button(verb).click();
    await expect.poll(made).toHaveLength(2);
  }
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 320, height: 600 }, hasTouch: true, isMobile: true, serviceWorkers: "allow" });

  async function openTerminal({ chat, page, server }) {
    const id = await server.create({ agent: "demo", workspace: realpathSync(server.home) });
    await server.write(id, put("q", "Kept words"));
    await chat.goto("/settings");
    await chat.open(id);
    await chat.button("Terminal").tap();
    await expect(page.locator(".xterm-rows")).toContainText(/[$#]/);
    return id;
  }

  test("a terminal that was open has its place from the start of an offline reload", async ({ chat, page, server }) => {
    await openTerminal({ chat, page, server });
    await untilStored(page, "Kept words");
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await chat.goOffline();
    await page.reload();
    await expect(page.getByText("The terminal will open once it is back.")).toBeVisible();
    await chat.comeBack();
    await expect(page.locator(".xterm-rows")).toContainText(/[$#]/);
    await page.goBack();
    await expect(chat.button("Terminal")).toHaveAttribute("aria-pressed", "false");
  });

  test("Back closes the terminal, which leaves no step behind however it is closed", async ({ chat, page, server }) => {
    const id = await openTerminal({ chat, page, server });
    const [toggle, rows] = [chat.button("Terminal"), page.locator(".xterm-rows")];
    await page.goBack();
    await expect(toggle).toHaveAttribute("aria-pressed", "false");
    await expect(page).toHaveURL(new RegExp(id));

    // Not taps: two that come this quickly are one double tap, whose second half is ignored.
    await toggle.click();
    await page.setViewportSize({ width: 800, height: 400 });
    await expect(chat.button("Fill the page")).toBeVisible();
    await page.waitForFunction(() => navigation.canGoForward);
    await page.setViewportSize({ width: 320, height: 600 });
    await expect(chat.button("Fill the page")).toHaveCount(0);
    await expect(rows).toBeVisible();
    await toggle.click();
    await page.waitForFunction(() => navigation.canGoForward);

    await toggle.click();
    await chat.openPanel("Prompt history");
    await page.goBack();
    await expect(toggle).toHaveAttribute("aria-pressed", "false");
    await page.goBack();
    await expect(page).toHaveURL(/settings$/);
  });

  test("a panel is still open after a reload, and Back closes it", async ({ chat, page, server }) => {
    await chat.goto("/settings");
    await chat.open(await server.create());
    await chat.openPanel("Prompt history");
    await page.reload();
    await expect(chat.button("Back to the chat")).toBeVisible();
    await page.goBack();
    await expect(chat.button("Back to the chat")).toBeHidden();
    await page.goBack();
    await expect(page).toHaveURL(/settings$/);
  });
});

for (const [loss, lose] of Object.entries({
  unshared: (guest) => guest.unshare(),
  "made read-only": (guest) => guest.share("read"),
})) {
  test(`a draft stays in view in a conversation that is ${loss}, and goes along with an edited prompt`, async ({
    otherDevice: page,
    server,
    network,
  }) => {
    const id = await server.create({ agent: "demo" });
    const guest = await joinAsGuest({ server, network }, page, id, "Ada");
    await guest.open(id);
    await guest.goOffline();
    await guest.send("Unsent");
    await expect(page.getByText("Saved here.")).toBeVisible();
    await guest.composer.fill("Draft");
    await lose(guest);
    await guest.comeBack();
    await expect(page.getByText("Not sent:")).toBeVisible();
    await expect(guest.button("New chat").last()).toBeVisible();
    await expect(guest.button("Send")).toBeDisabled();
    await expect(guest.composer).toHaveValue("Draft");
    await guest.button("Edit").click();
    await expect(page).toHaveURL(`${network.url}/`);
    await expect(guest.composer).toHaveValue("Unsent\n\nDraft");
  });
}

test("open search results lose a conversation that is unshared, whether or not it is on screen", async ({
  otherDevice: page,
  server,
  network,
}) => {
  const [shown, other] = [await server.create({ title: "Wombat one" }), await server.create({ title: "Wombat two" })];
  const guest = await joinAsGuest({ server, network }, page, shown, "Ada");
  const member = `/conversations/${other}/members/${guest.id}`;
  await server.api("PUT", member, { access: "read" });
  await guest.open(shown);
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).fill("Wombat");
  await expect.poll(() => network.requests.some((line) => line.includes("q=Wombat"))).toBe(true);
  const results = page.getByRole("listbox").getByRole("option");
  await expect(results).toHaveCount(2);
  await server.api("DELETE", member);
  await expect(results).toHaveText([/Wombat one/]);
  await guest.unshare();
  await expect(results).toHaveCount(0);
});

test("the error of a star that was set offline goes when the link is back", async ({ chat, server }) => {
  const id = await server.create();
  await server.write(id, ...numbered(3));
  await chat.open(id);
  const panel = await chat.openPanel("Prompt history");
  await expect(panel.getByRole("listitem")).toHaveCount(3);
  await chat.goOffline();
  await panel.getByRole("button", { name: "Star prompt" }).last().click();
  await expect(panel.getByRole("alert")).toContainText("The star was not saved.");
  await chat.comeBack();
  await expect(panel.getByRole("alert")).toHaveCount(0);
});
