// A new chat goes to the agent and the folder that the person chose, once.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { deleteConversations, expect } from "../fixtures.ts";
import { test } from "../machines.ts";
import { promptsIn, unsentIn } from "../outbox.ts";

const picker = (page) => page.getByRole("combobox", { name: "Agent" });
const listed = async (server) => (await server.api("GET", "/conversations")).conversations;

test("the agent and the folder are kept over a reload", async ({ chat, page }) => {
  await chat.goto("/");
  await picker(page).selectOption("claude");
  await page.getByLabel("Folder").fill("bin");
  await chat.composer.fill("Tidy up");
  await page.reload();
  await expect(page.getByLabel("Folder")).toHaveValue("bin");

  // No other agent stands in while the chosen one is being looked for.
  await page.route(/coding-agents$/, () => {});
  // The device's copy has the list of agents too, if the last visit lasted long enough to save it.
  await page.addInitScript(() => void indexedDB.deleteDatabase("rejoin-copy"));
  await page.reload();
  await expect(chat.composer).toHaveValue("Tidy up");
  await expect(page.getByText("Looking for your agent…")).toBeVisible();
  await expect(chat.button("Send")).toBeDisabled();
});

test("a chat begun offline in a bad folder is marked, and goes whole once its folder is mended", async ({
  chat,
  page,
  server,
}) => {
  await chat.goto("/");
  await picker(page).selectOption("claude");
  await page.getByLabel("Folder").fill("nowhere");
  await chat.goOffline();
  await chat.send("Tidy up");
  await expect(unsentIn(page)).toHaveCount(1);
  await chat.send("Then test");
  await expect(unsentIn(page)).toHaveCount(2);
  await chat.list();
  await page.getByRole("link", { name: "Settings" }).click();
  await chat.comeBack();
  await (await chat.list()).getByRole("link", { name: "Tidy up Not sent" }).click();
  await chat.button("Edit").first().click();
  await expect(chat.composer).toHaveValue("Tidy up");
  await expect(page.getByLabel("Folder")).toHaveValue("nowhere");
  await page.getByLabel("Folder").fill("bin");
  await chat.button("Send").click();
  await expect(chat.status).toHaveText("Live");
  const conversations = await listed(server);
  expect(conversations).toMatchObject([{ agent: "claude", workspace: join(realpathSync(server.home), "bin") }]);
  await expect.poll(() => promptsIn(server, conversations[0].id)).toEqual(["Tidy up", "Then test"]);
});

test("a model that is saved after the demo was picked answers new chats", async ({ chat, page }) => {
  await chat.goto("/");
  for (const id of ["claude", "demo"]) await picker(page).selectOption(id);
  await chat.list();
  await page.getByRole("link", { name: "Settings" }).click();
  await chat.button("Add an endpoint").click();
  await page.getByLabel("Base URL").fill("http://127.0.0.1:9/v1");
  await page.getByLabel("Default model").fill("unused");
  await chat.button("Save").click();
  await expect(page.getByText("New chats will use it")).toBeVisible();
  await chat.list();
  await page.getByRole("link", { name: "New chat", exact: true }).click();
  await expect(picker(page)).toHaveValue("model");
});

test("a double click on the demo makes one conversation", async ({ chat, server }) => {
  await deleteConversations(server);
  await chat.goto("/");
  await chat.button("Try the scripted demo").evaluate((button) => [button.click(), button.click()]);
  await expect(chat.status).toHaveText("Live");
  // Whatever the clicks stored is sent before this.
  await chat.send("Last");
  await expect.poll(async () => (await promptsIn(server, (await listed(server))[0].id)).at(-1)).toBe("Last");
  const conversations = await listed(server);
  expect([conversations.length, (await promptsIn(server, conversations[0].id)).length]).toEqual([1, 2]);
});

test("Edit leads back to the start page, even if the chat had been created", async ({ chat, page, network }) => {
  await chat.goto("/");
  await picker(page).selectOption("demo");
  network.losingReplies = /^POST \S+\/conversations$/;
  await chat.send("Second thoughts");
  await chat.button("Edit").click();
  await expect(page).toHaveURL(`${network.url}/`);
  await expect(chat.composer).toHaveValue("Second thoughts");
});

test("a new device begins with the agent and the folder that are in use", async ({ chat, page, server, agent }) => {
  const workspace = join(realpathSync(server.home), "bin");
  const id = await server.create({ agent: "claude", workspace });
  await server.api("POST", `/conversations/${id}/prompts`, { id: "p", text: "Tidy up" });
  (await agent.prompts.take()).say("Done.").finish();
  await server.create({ agent: "demo" });
  await chat.goto("/");
  await expect(picker(page)).toHaveValue("claude");
  await expect(page.getByLabel("Folder")).toHaveValue(workspace);

  await picker(page).selectOption("demo");
  await page.reload();
  await expect(page.getByRole("heading", { name: "Home" })).toBeVisible();
  await expect(picker(page)).toHaveValue("demo");
});
