import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pick, textFile, trayIn } from "../attachments.ts";
import { dialog, test as withProject } from "../changes.ts";
import { expect, test } from "../fixtures.ts";
import { answer, goBack, versions } from "../forks.ts";

test("the keyboard steps through versions without losing its place", async ({ chat, page, server }) => {
  const id = await server.create({ agent: "demo" });
  for (const _ of [2, 3]) await server.api("POST", `/conversations/${id}/forks`, {});
  await chat.open(id);
  await chat.button("Later version").focus();
  // At either end the focus moves to the button that still works. The way back is through versions that are loaded.
  for (const [version, focused] of [
    [2, "Later version"],
    [3, "Earlier version"],
    [2, "Earlier version"],
    [1, "Later version"],
  ]) {
    await page.keyboard.press("Enter");
    await expect(versions(page)).toContainText(`Version ${version} of 3`);
    await expect(chat.status).toHaveText("Live");
    await expect(chat.button(focused)).toBeFocused();
  }
});

test("a button that goes on with a turn focuses the composer, unless that would raise a phone's keyboard", async ({
  chat,
  server,
  model,
  isMobile,
}) => {
  const press = async (name) => {
    await chat.button(name).press("Enter");
    await expect(chat.button(name)).toBeHidden();
    await (isMobile ? expect(chat.composer).not : expect(chat.composer)).toBeFocused();
  };
  await chat.open(await server.create({ agent: "model" }));
  await chat.send("heron");
  (await model.calls.take()).refuse(429, "Slow down.", { "retry-after": "7200" });
  for (const name of ["Continue at the reset", "Cancel continuing at the reset", "Continue at the reset", "Send now"])
    await press(name);
  (await model.calls.take()).refuse(400, "No.");
  await press("Retry");
  await answer(chat, model, "A tall bird");
});

test("Edit can leave an attachment out of the new version", async ({ chat, page, server, model }) => {
  await chat.open(await server.create({ agent: "model" }));
  await pick(chat, [textFile("kept.txt", "wanted"), textFile("wrong.txt", "mistaken")]);
  await expect(trayIn(page).getByRole("listitem")).toHaveCount(2);
  await chat.send("heron");
  await answer(chat, model, "Two files");

  const editing = await goBack(chat, "heron", "Edit this prompt");
  await editing.getByRole("button", { name: "Remove kept.txt" }).click();
  await editing.getByRole("button", { name: "Undo my changes" }).click();
  await editing.getByRole("button", { name: "Remove wrong.txt" }).click();
  await editing.getByRole("button", { name: "Send" }).click();
  const sent = JSON.stringify(await answer(chat, model, "One file"));
  expect([sent.includes("wanted"), sent.includes("mistaken")]).toEqual([true, false]);
});

withProject(
  "a moved version does not offer to restore the folder that it left",
  async ({ chat, page, server, project }) => {
    await project.turn({ "a.ts": "1\n" });
    const workspace = join(server.home, "elsewhere");
    mkdirSync(workspace);
    const { conversation } = await server.api("POST", `/conversations/${project.id}/forks`, { workspace });
    await chat.open(conversation.id);

    const goingBack = await goBack(chat, "Change it", "Go back to here");
    await expect(goingBack).toContainText("ran in another folder");
    await expect(goingBack.getByLabel("Restore the files too")).toHaveCount(0);
    await chat.button("Cancel").click();

    await chat.button("1 file changed +1 −0").click();
    const changes = dialog(page, "This turn's changes");
    await expect(changes).toContainText("a.ts");
    await expect(changes.getByRole("button", { name: "Restore" })).toHaveCount(0);
  },
);
