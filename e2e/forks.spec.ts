import { expect, test } from "./fixtures.ts";
import { answer, goBack, versions } from "./forks.ts";

test("Edit makes a version, and the old one is a tap away @phone", async ({ chat, page, server, model }) => {
  await chat.open(await server.create({ agent: "model", title: "Birds" }));
  for (const bird of ["heron", "egert"]) {
    await chat.send(bird);
    await answer(chat, model, `About the ${bird}`);
  }
  const dialog = await goBack(chat, "egert", "Edit this prompt");
  await dialog.getByLabel("Prompt").fill("egret");
  await dialog.getByRole("button", { name: "Send" }).dblclick();
  expect(await answer(chat, model, "About the egret")).toEqual(["heron", "About the heron", "egret"]);
  await expect(versions(page)).toContainText("Version 2 of 2");

  await chat.button("Earlier version").click();
  await expect(chat.transcript).toContainText("About the egert");
  await expect((await chat.list()).getByRole("link", { name: "Birds" })).toHaveCount(1);
});
