import { chunk, DATABASE_FORM, offerControls, picker } from "./controls.ts";
import { expect } from "./fixtures.ts";
import { test } from "./machines.ts";

test("an agent is given a model before its first prompt, is steered, and has its question answered @phone", async ({
  chat,
  page,
  agent,
}) => {
  offerControls(agent);
  const steers = [];
  agent.onSteer = (text) => steers.push(text) && "injected";
  await chat.goto("/");
  await picker(page, "Agent").selectOption("claude");
  await chat.button("Choose a model or mode").click();
  await picker(page, "Model").selectOption("Large");
  await chat.send("Set it up");
  await chat.button("Trust this folder").click();
  const prompt = (await agent.prompts.take()).update(chunk("m1", "With MySQL"));
  expect(prompt.process.heard).toEqual(["new", "model large", "prompt"]);

  await expect(chat.transcript).toContainText("With MySQL");
  await chat.composer.fill("Not MySQL");
  await chat.button("Send now").click();
  await expect(chat.messages.last()).toContainText("Sent into the running turn");
  const reply = prompt.askByForm("Which, then?", DATABASE_FORM);
  await page.getByRole("radio", { name: "SQLite" }).check();
  await page.reload();
  await page.getByLabel("Other").fill("In memory");
  await chat.button("Answer").click();
  expect(await reply).toEqual({ action: "accept", content: { db: "lite", note: "In memory" } });

  prompt.update({ sessionUpdate: "usage_update", used: 250, size: 1000 }).finish();
  await expect(chat.messages).toContainText(["Set it up", "trust", "With MySQL", "Not MySQL", "Database: SQLite"]);
  await expect(page.getByText("The context is 25% full.")).toBeVisible();
  await expect(picker(page, "Model")).toHaveValue("large");
  expect(steers).toEqual(["Not MySQL"]);
});
