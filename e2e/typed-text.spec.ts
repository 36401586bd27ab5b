// Whatever goes wrong, what a person typed is either sent once or still in front of them.
import { texts } from "@rejoin/testing";
import { ChatPage } from "./chat-page.ts";
import { expect, test } from "./fixtures.ts";

async function queueSecondPrompt({ chat, server, model }) {
  await chat.open(await server.create({ agent: "model" }));
  await chat.send("First");
  const call = await model.calls.take();
  await chat.send("Second");
  await expect(chat.queue).toContainText("Second");
  return call;
}

test("a withdrawal whose reply is lost still gives the text back", async ({ chat, server, network, model }) => {
  await queueSecondPrompt({ chat, server, model });
  network.losingReplies = /POST/;
  await chat.button("Withdraw").click();
  await expect(chat.queue).toHaveCount(0);
  await expect(chat.composer).toHaveValue("Second");
});

test("a withdrawal that comes too late does not stop the answer", async ({ chat, page, server, network, model }) => {
  const first = await queueSecondPrompt({ chat, server, model });
  network.stall();
  first.say("Done").finish();
  const second = await model.calls.take();
  await chat.button("Withdraw").click();
  await expect(page.getByText("has already started")).toBeVisible();
  second.say("Answered").finish();
  await chat.comeBack();
  await expect(chat.transcript).toContainText("Answered");
  await expect(chat.composer).toHaveValue("");
});

test("a draft stays in sight when its conversation is deleted elsewhere", async ({ chat, server }) => {
  const id = await server.create({ agent: "demo" });
  await chat.open(id);
  await chat.composer.fill("Hard-won words");
  await server.api("DELETE", `/conversations/${id}`);
  await expect(chat.status).toHaveText("Removed");
  await expect(chat.composer).toHaveValue("Hard-won words");
});

test("two tabs share a draft, and one sends what the other left unsent", async ({
  chat,
  page,
  server,
  network,
  model,
}) => {
  const id = await server.create({ agent: "model" });
  const other = new ChatPage(await page.context().newPage(), network);
  await Promise.all([chat.open(id), other.open(id)]);
  await other.composer.fill("From the other tab");
  await expect(chat.composer).toHaveValue("From the other tab");
  await other.goOffline();
  await other.button("Send").click();
  await expect(other.transcript).toContainText("From the other tab");
  await other.page.close();
  await chat.comeBack();
  (await model.calls.take()).finish();
  expect(texts(await server.messages(id))).toEqual(["From the other tab"]);
});

test("what is typed while a first prompt is on its way follows it into the conversation", async ({
  chat,
  network,
  model,
}) => {
  await chat.goto("/");
  const accepted = network.hold(/prompts/);
  await chat.send("First");
  await model.calls.take();
  await chat.composer.fill("And also");
  accepted.release();
  await expect(chat.status).toHaveText("Live");
  await expect(chat.composer).toHaveValue("And also");
});

test("a refused first prompt stays refused after a reload, and can be edited", async ({
  chat,
  page,
  server,
  network,
  model,
}) => {
  await chat.goto("/");
  await expect(page.getByRole("combobox", { name: "Agent" })).toHaveValue("model");
  // The page would hear that the agents have changed, and choose another.
  network.tamper = (frame) => (frame.type === "followed" ? null : frame);
  await server.api("DELETE", "/settings/model");
  await chat.send("For the model");
  await expect(page.getByText("Not sent:")).toBeVisible();
  await server.api("PUT", "/settings/model", { url: model.url, model: "mock-model" });
  network.restore();
  await page.reload();
  await expect(page.getByText("Not sent:")).toBeVisible();
  await chat.button("Edit").click();
  await expect(chat.composer).toHaveValue("For the model");
});
