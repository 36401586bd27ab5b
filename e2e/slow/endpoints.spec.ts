import { MockModel } from "@rejoin/testing";
import { expect, testWithOwnServer } from "../fixtures.ts";

const test = testWithOwnServer();
const rowsIn = (page) => page.getByRole("region", { name: "Model" }).getByRole("listitem");

test.afterEach(async ({ server }) => {
  for (const { id } of (await server.api("GET", "/settings/endpoints")).endpoints)
    await server.api("DELETE", `/settings/endpoints/${id}`);
});

test("a second endpoint is listed, added and made the default, in every tab @phone", async ({ chat, page, model }) => {
  const hosted = await MockModel.start();
  hosted.models = (response) => response.writeHead(401).end();
  await page.setViewportSize({ width: 320, height: 640 });
  await chat.goto("/settings");
  const otherTab = await page.context().newPage();
  await otherTab.goto(page.url());
  await expect(rowsIn(otherTab)).toContainText([new URL(model.url).host]);

  await chat.button("Add an endpoint").click();
  await page.getByLabel("Base URL").fill(hosted.url);
  await page.getByLabel("Default model").focus();
  await expect(page.getByRole("dialog")).toContainText("answered 401. Check the API key. You can still type a name.");
  hosted.models = Array.from({ length: 400 }, (_, n) => `vendor/a-model-with-a-rather-long-name-${n}`);
  await page.getByLabel("API key").fill("sk-secret");
  await page.getByLabel("Default model").fill(hosted.models[7]);
  await expect(page.locator("dialog datalist option")).toHaveCount(400);
  await page.getByLabel("Name", { exact: true }).fill("Hosted");
  await page.getByLabel("System prompt").fill("Be brief.");
  await chat.button("Save").dblclick();
  await expect(rowsIn(otherTab)).toContainText(["could not be listed", "400 models listed"]);
  await chat.button("Make default").click();
  await expect(rowsIn(otherTab)).toHaveText([/^HostedDefault/, /mock-model/]);
  expect(await rowsIn(page).evaluateAll((rows) => rows.some((row) => row.scrollWidth > row.clientWidth))).toBe(false);

  await chat.goto("/");
  await chat.send("Hello");
  const { authorization, body } = await hosted.calls.take();
  expect([authorization, body.model, body.messages[0].content]).toEqual([
    "Bearer sk-secret",
    hosted.models[7],
    "Be brief.",
  ]);
  hosted.close();
});

test("a save that fails offline keeps what was typed, and works later", async ({ chat, page, network, model }) => {
  await chat.goto("/settings");
  await chat.button("Edit").click();
  await page.getByLabel("System prompt").fill("Be brief.");
  network.cut();
  await chat.button("Save").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toBeVisible();
  await chat.comeBack();
  await chat.button("Save").click();
  await expect(page.getByText("Saved. New chats will use it.")).toBeVisible();
  await chat.button("Edit").click();
  await expect(page.getByLabel("Base URL")).toHaveValue(model.url);
  await expect(page.getByLabel("System prompt")).toHaveValue("Be brief.");
});
