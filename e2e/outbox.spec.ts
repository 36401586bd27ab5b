// What a person sends reaches the agent that they chose, as written, in order, once; or they are told, wherever they are.
import { expect, testWithOwnServer } from "./fixtures.ts";
import { promptsIn, unsentIn } from "./outbox.ts";

// A held prompt that another test left would be marked here too.
const test = testWithOwnServer();

test("two chats begun offline are listed, and each reaches its own agent", async ({ chat, page, server, model }) => {
  await chat.goto("/");
  const agent = page.getByRole("combobox", { name: "Agent" });
  await expect(agent).toHaveValue("model");
  await chat.goOffline();
  await chat.send("For the model");
  await expect(unsentIn(page)).toContainText("For the model");
  await chat.list();
  await page.getByRole("link", { name: "New chat", exact: true }).click();
  await agent.selectOption("demo");
  await chat.send("For the demo");
  await expect(unsentIn(page)).toHaveText([/^For the demo/]);

  await page.reload();
  await (await chat.list()).getByRole("link", { name: "For the model Unsent" }).click();
  await chat.send("And more");
  await expect(unsentIn(page)).toHaveText([/^For the model/, /^And more/]);
  await chat.comeBack();
  for (const _ of [1, 2]) (await model.calls.take()).say("Yes").finish();
  await expect(chat.messages).toContainText(["For the model", "And more"]);
  const titled = async (title) => (await server.api("GET", `/conversations?title=${title}`)).conversations;
  await expect.poll(() => titled("For the demo")).toMatchObject([{ agent: "demo" }]);
  await expect(page.getByRole("link", { name: "Unsent" })).toHaveCount(0);
});

test("a prompt that is refused later, or held, is marked on every screen until it is dealt with @phone-only", async ({
  chat,
  page,
  server,
  model,
}) => {
  const id = await server.create({ agent: "demo", title: "Doomed" });
  await chat.open(id);
  await chat.goOffline();
  await chat.send("Hard-won words");
  await (await chat.list()).getByRole("link", { name: "Settings" }).click();
  await server.api("DELETE", `/conversations/${id}`);
  await chat.comeBack();
  await expect(chat.button("Conversations")).toHaveAccessibleDescription(/A prompt was not sent/);
  await page.reload();
  await (await chat.list()).getByRole("link", { name: "Hard-won words Not sent" }).click();
  await chat.button("Edit").click();
  await expect(page.getByRole("heading", { level: 1, name: /^(Home|New chat)$/ })).toBeVisible();
  await expect(chat.composer).toHaveValue("Hard-won words");
  await expect(chat.button("Conversations")).not.toHaveAccessibleDescription(/prompt/);

  const stopped = await server.create({ agent: "model", title: "Stopped" });
  const prompt = (text) => server.api("POST", `/conversations/${stopped}/prompts`, { id: text, text });
  const [{ turnId }] = [await prompt("First"), await prompt("Second"), await model.calls.take()];
  await server.api("POST", `/conversations/${stopped}/cancel`, { turnId });
  await server.api("PATCH", `/conversations/${stopped}`, { archived: true });
  await expect(chat.button("Conversations")).toHaveAccessibleDescription(/A prompt is on hold/);
  await (await chat.list()).getByRole("link", { name: "Stopped On hold" }).click();
  await chat.button("Withdraw").click();
  await expect(chat.button("Conversations")).not.toHaveAccessibleDescription(/prompt/);
});

test("Enter sends a prompt while the last is still being stored", async ({ chat, page, server, model, hasTouch }) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.send("Zero");
  await model.calls.take();
  // A transaction that is kept busy holds up the outbox's own.
  await page.evaluate(async () => {
    const opening = indexedDB.open("rejoin-outbox");
    await new Promise((opened) => opening.addEventListener("success", opened));
    const store = opening.result.transaction("prompts", "readwrite").objectStore("prompts");
    const keepBusy = () => window.isFree || store.count().addEventListener("success", keepBusy);
    keepBusy();
  });
  for (const text of ["One", "Two", ""]) {
    await chat.composer.pressSequentially(text);
    await chat.composer.press(hasTouch ? "Control+Enter" : "Enter");
  }
  await chat.composer.pressSequentially("Thr");
  expect(await page.evaluate((key) => localStorage[key], `rejoin.draft.${id}`)).toMatch(/^One.*Two.*Thr$/s);
  await page.evaluate(() => Object.assign(window, { isFree: true }).isFree);
  await expect.poll(() => promptsIn(server, id)).toEqual(["Zero", "One", "Two"]);
  await page.reload();
  await expect(chat.composer).toHaveValue("Thr");
});
