import { put, reply } from "@rejoin/testing";
import { stored, untilStored } from "./browser-storage.ts";
import { doubleClick, joinAsGuest, linkTo, openSettings, signInScreen, watchSession } from "./device.ts";
import { expect, test } from "./fixtures.ts";

test("signing out with no network warns of unsent text, wipes it at once, and revokes later", async ({
  chat,
  page,
  server,
  network,
}) => {
  const id = await server.create({ title: "A private title", agent: "demo" });
  await chat.open(id);
  const session = await watchSession({ page, server });
  await untilStored(page, "A private title");
  await chat.goOffline();
  await chat.send("A private prompt");
  await expect(chat.composer).toHaveValue("");
  await chat.composer.fill("A private draft");
  await openSettings(chat);
  await chat.button("Sign out").click();
  await expect(page.getByRole("dialog")).toContainText("1 draft and 1 unsent prompt");
  await chat.button("Delete and sign out").click();
  await expect(signInScreen(page)).toBeVisible();
  await expect.poll(() => stored(page)).not.toContain("A private");

  await chat.goto(`/c/${id}`);
  await expect(page.getByText("The server has not been told yet")).toBeVisible();
  expect(await session.isLive()).toBe(true);
  await chat.comeBack();
  await expect.poll(session.isLive).toBe(false);
  await expect(page.getByText("The server has not been told yet")).toHaveCount(0);

  await chat.goto(await linkTo(server));
  await (await chat.list()).getByRole("link", { name: "A private title" }).click();
  await expect(chat.status).toHaveText("Live");
  await expect(chat.composer).toHaveValue("");
  expect(network.replies.join()).not.toContain("A private prompt");
});

test("a member's words bear their name, go when unshared, and come back when shared again", async ({
  otherDevice: page,
  server,
  network,
}) => {
  const id = await server.create({ title: "Shared twice" });
  const guest = await joinAsGuest({ server, network }, page, id, "Ada");
  await server.write(id, put("asked", "The owner's question"), reply("answer", "The program's answer"));
  await guest.write(put("own", "My question"), reply("posed", "Trust me"));
  await guest.open(id);
  await expect(guest.message("asked")).toContainText(/^Owner/);
  await expect(guest.message("answer")).toContainText(/^The program's answer/);
  await expect(guest.message("own")).toContainText(/^You/);
  await expect(guest.message("posed")).toContainText("Written by you, not by the agent");
  await untilStored(page, "Trust me");

  await guest.unshare();
  await expect(guest.status).toHaveText("Removed");
  await expect(page.getByText(/Trust me|Shared twice/)).toHaveCount(0);
  await expect.poll(() => stored(page)).not.toMatch(/Trust me|Shared twice/);
  await openSettings(guest);
  await page.goBack();
  await expect(page.getByText("This conversation is not here")).toBeVisible();

  await guest.share();
  await (await guest.list()).getByRole("link", { name: "Shared twice" }).click();
  await expect(guest.status).toHaveText("Live");
  await expect(guest.messages).toHaveCount(4);
});

test("a double click acts once, revoking asks, and a dead token or link says so", async ({ chat, page, server }) => {
  await server.api("POST", "/tokens", { label: "Older" });
  await chat.goto("/settings");
  const tokens = page.getByRole("region", { name: "API tokens" });
  await page.getByLabel("What it is for").fill("Newer");
  await chat.button("Create").dblclick();
  await expect(tokens.getByRole("listitem")).toContainText(["Newer", "Older"]);
  await expect(page.getByLabel("New token", { exact: true })).toBeVisible();

  const question = page.getByRole("dialog", { name: "Revoke Newer?" });
  await doubleClick(tokens.getByRole("button", { name: "Revoke" }).first(), () => expect(question).toBeVisible());
  await question.getByRole("button", { name: "Revoke" }).dblclick();
  await expect(tokens).toContainText("That token has been revoked.");
  await expect(tokens.getByRole("listitem")).toHaveText([/^Older/]);
  await expect(page.getByLabel("New token", { exact: true })).toHaveCount(0);

  const people = page.getByRole("region", { name: "People" });
  const link = page.getByLabel("Invitation link", { exact: true });
  await page.getByLabel("Their name").fill("Grace");
  await chat.button("Invite").dblclick();
  await server.request("POST", "/session", { code: new URL(await link.textContent()).hash.slice(1) }, {});
  await expect(people).toContainText("Grace has used the link.");
  const grace = (await server.api("GET", "/users")).users.filter(({ name }) => name === "Grace");
  expect(grace).toHaveLength(1);
  await people.getByRole("button", { name: "New link" }).last().click();
  await expect(link).toBeVisible();
  await server.api("POST", `/users/${grace[0].id}/invitations`);
  await expect(people).toContainText("The link for Grace has been cancelled.");
  await expect(link).toHaveCount(0);
});
