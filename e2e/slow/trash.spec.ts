import { put } from "@rejoin/testing";
import { ChatPage } from "../chat-page.ts";
import { expect, testWithOwnServer } from "../fixtures.ts";

const test = testWithOwnServer();
const NOTE = "This conversation is in the trash. It will be deleted for good in 30 days.";

const setTrashed = (server, id, trashed) => server.api("PATCH", `/conversations/${id}`, { trashed });
const countCopies = (page) =>
  page.evaluate(async () => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    let text = "";
    for (const { name } of await indexedDB.databases()) {
      const db = await done(indexedDB.open(name));
      for (const store of db.objectStoreNames)
        text += JSON.stringify(await done(db.transaction(store).objectStore(store).getAll()));
      db.close();
    }
    return text.split("Kept on the device").length - 1;
  });

async function deleteOpen(chat) {
  await chat.button("Conversation options").click();
  await chat.button("Delete").dblclick();
}

test.afterEach(({ server }) => server.api("POST", "/trash/empty"));

test("Undo outlasts a reload, and a second tab follows", async ({ chat, page, context, server, network }) => {
  const id = await server.create({ title: "Precious", agent: "demo" });
  await server.write(id, put("m", "Kept on the device"));
  const tab = new ChatPage(await context.newPage(), network);
  await tab.open(id);
  await chat.open(id);
  await chat.composer.fill("A draft");
  await expect.poll(() => countCopies(page)).toBe(1);
  await deleteOpen(chat);
  await expect(page).toHaveURL(`${network.url}/`);
  await expect(tab.page.getByText(NOTE)).toBeVisible();
  await expect(tab.message("m")).toBeVisible();
  await expect.poll(() => countCopies(page)).toBe(0);

  await page.reload();
  await expect(page.getByRole("status", { name: "Deleted" })).toContainText("Precious");
  await chat.button("Undo").dblclick();
  await expect(chat.message("m")).toBeVisible();
  await expect(chat.composer).toHaveValue("A draft");
  await expect(tab.page.getByText(NOTE)).toBeHidden();
  await expect(tab.button("Undo")).toBeHidden();
});

test("Undo is within reach of the list's drawer", async ({ chat, page, server }) => {
  await server.create({ title: "In the drawer" });
  await page.setViewportSize({ width: 320, height: 568 });
  await chat.goto("/");
  const list = await chat.list();
  await list.getByRole("button", { name: "Options for In the drawer" }).click();
  await chat.button("Delete").click();
  await expect(list.getByRole("link", { name: "In the drawer" })).toBeHidden();
  await expect(list.getByRole("link", { name: "Settings" })).toBeInViewport({ ratio: 1 });
  await page.getByRole("dialog").getByRole("button", { name: "Undo" }).click();
  await expect(list.getByRole("link", { name: "In the drawer" })).toBeVisible();
});

test("offline, Delete fails and offers nothing, and a lost reply still offers Undo", async ({ chat, page, server }) => {
  const id = await server.create({ title: "Unlucky" });
  await chat.open(id);
  await chat.preloaded();
  await chat.goOffline();
  await deleteOpen(chat);
  await expect(page.locator(":popover-open").getByRole("alert")).toBeVisible();
  await chat.comeBack();
  await expect(chat.status).toHaveText("Live");
  await expect(chat.button("Undo")).toBeHidden();

  await page.route(`**/conversations/${id}`, async (route) => {
    if (route.request().method() !== "PATCH") return route.fallback();
    await route.fetch();
    await route.abort();
  });
  await chat.button("Delete").click();
  await expect(page.getByText(NOTE)).toBeVisible();
  await expect(chat.button("Undo")).toBeVisible();
});

test("an unsent prompt is refused with its text, and can be sent after a restore", async ({ chat, page, server }) => {
  const id = await server.create({ agent: "demo" });
  await chat.open(id);
  await chat.goOffline();
  await chat.send("Typed on the train");
  await setTrashed(server, id, true);
  await chat.comeBack();
  const unsent = page.getByRole("article", { name: "Unsent prompt" });
  await expect(unsent).toContainText("Not sent: This conversation is in the trash.");
  await chat.button("Restore").click();
  await expect(chat.composer).toBeVisible();
  await chat.button("Try again").click();
  await expect(chat.messages.first()).toContainText("Typed on the train");
  await expect(unsent).toBeHidden();
});

test("the trash restores, deletes for good, and empties only what was seen", async ({ chat, page, server }) => {
  for (const title of ["First", "Second", "Third"]) await setTrashed(server, await server.create({ title }), true);
  await chat.goto("/");
  await (await chat.list()).getByRole("link", { name: "Trash" }).click();
  const rows = page.getByRole("list", { name: "In the trash" }).getByRole("listitem");
  const confirm = page.getByRole("dialog").getByRole("button", { name: "Delete for good" });
  await expect(rows).toContainText(["Third30 days left", "Second", "First"]);
  await rows.first().getByRole("button", { name: "Restore" }).dblclick({ delay: 100 });
  await expect(rows).toHaveText([/Second/, /First/]);
  await rows.first().getByRole("button", { name: "Delete for good" }).click();
  await confirm.click();
  await expect(rows).toHaveText([/First/]);

  await chat.button("Empty the trash").click();
  await setTrashed(server, await server.create({ title: "Meanwhile" }), true);
  await confirm.click();
  await expect(rows).toHaveText([/Meanwhile/]);
  await chat.button("Empty the trash").click();
  await confirm.click();
  await expect(page.getByText("The trash is empty.")).toBeVisible();
});
