import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { put } from "@rejoin/testing";
import { files, test as withProject } from "../changes.ts";
import { expect, test } from "../fixtures.ts";
import { answer, goBack, versions } from "../forks.ts";

test("Regenerate stops the running answer, and a lost reply makes one version", async ({
  chat,
  page,
  server,
  model,
}) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.send("heron");
  const first = (await model.calls.take()).say("A dull");
  await expect(chat.transcript).toContainText("A dull");
  const dialog = await goBack(chat, "heron", "Regenerate");
  await expect(dialog.getByLabel("Stop the turn")).toBeChecked();
  await page.route("**/forks", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await dialog.getByRole("button", { name: "Regenerate" }).click();
  await expect(dialog.getByRole("alert")).toBeVisible();
  await first.closed;
  await dialog.getByRole("button", { name: "Regenerate" }).click();
  expect(await answer(chat, model, "A tall bird")).toEqual(["heron"]);
  await expect(versions(page)).toContainText("Version 2 of 2");
});

test("an archived chat's running turn can be stopped too", async ({ chat, server, model }) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.send("heron");
  (await model.calls.take()).say("A dull");
  await server.api("PATCH", `/conversations/${id}`, { archived: true });
  await chat.goto(`/c/${id}`);
  await expect((await goBack(chat, "heron", "Regenerate")).getByLabel("Stop the turn")).toBeChecked();
});

test("at a limit, waiting for the reset outlasts a reload and can be cancelled", async ({
  chat,
  page,
  server,
  model,
}) => {
  await chat.open(await server.create({ agent: "model" }));
  await chat.send("heron");
  (await model.calls.take()).refuse(429, "Slow down.", { "retry-after": "7200" });
  await expect(chat.transcript).toContainText("The usage limit resets");
  await chat.button("Continue at the reset").dblclick();
  await expect(chat.queue.getByRole("listitem")).toHaveText([/At the reset/]);
  const address = page.url();
  await chat.goto("/");
  await expect(page.getByRole("region", { name: "Working" })).toContainText(/Continues (at|on) .*\d:\d\d/);
  await page.goto(address);
  await chat.button("Cancel continuing at the reset").click();
  await expect(chat.queue).toBeHidden();
  await chat.button("Continue at the reset").click();
  await chat.button("Send now").click();
  expect(await answer(chat, model, "A tall bird")).toEqual(["heron"]);
});

withProject("Go back restores the files, and leaves the prompt in the composer", async ({ chat, page, project }) => {
  await project.turn({ "a.ts": "1" });
  await project.turn({ "a.ts": "2" });
  await chat.open(project.id);
  await chat.message("p2").getByRole("button", { name: "Go back to here" }).click();
  await page.getByLabel("Restore the files too").check();
  await expect(files(page)).toHaveText(["a.tschanged back"]);
  await chat.button("Go back").click();
  await expect(chat.composer).toHaveValue("Change it");
  expect(project.read("a.ts")).toBe("1");
  await chat.button("Undo").click();
  await chat.button("Restore").click();
  await expect.poll(() => project.read("a.ts")).toBe("2");
});

withProject("Move is the remedy when the folder has gone", async ({ chat, page, server, agent, project }) => {
  await project.turn({ "a.ts": "1" });
  await server.api("POST", `/conversations/${project.id}/session/release`);
  rmSync(project.folder, { recursive: true });
  const folder = join(server.home, "elsewhere");
  mkdirSync(folder);
  await chat.open(project.id);
  await chat.button("Move").click();
  const dialog = page.getByRole("dialog", { name: "Move" });
  await dialog.getByLabel("Folder").fill(folder);
  await dialog.getByRole("button", { name: "Move" }).click();
  await expect(versions(page)).toContainText("moved from version 1");
  await chat.send("Go on");
  await chat.button("Trust this folder").click();
  expect((await agent.prompts.take()).process.cwd).toContain("elsewhere");
});

withProject(
  "a turn that is at work is stopped from the dialog, and its files restored",
  async ({ chat, page, project }) => {
    project.write({ "a.ts": "1" });
    await project.begin();
    project.write({ "a.ts": "wrecked" });
    await chat.open(project.id);
    await chat.message("p1").getByRole("button", { name: "Go back to here" }).click();
    await page.getByLabel("Restore the files too").check();
    await chat.button("Stop it now, and show what will change").click();
    await expect(files(page)).toHaveText(["a.tschanged back"]);
    await chat.button("Go back").click();
    await expect(chat.composer).toHaveValue("Change it");
    expect(project.read("a.ts")).toBe("1");
  },
);

test("all versions are deleted together, and Undo brings them all back, in a second tab too", async ({
  chat,
  page,
  server,
}) => {
  const id = await server.create({ agent: "demo", title: "Twins" });
  await server.api("POST", `/conversations/${id}/forks`, {});
  await chat.open(id);
  const other = await page.context().newPage();
  await other.goto(page.url());
  await expect(versions(other)).toContainText("Version 1 of 2");
  await chat.button("Conversation options").click();
  await chat.button("Delete all versions").click();
  await expect(other.getByText("In the trash", { exact: true })).toBeVisible();
  expect((await server.api("GET", "/conversations?title=Twins")).conversations).toEqual([]);
  await chat.button("Undo").click();
  await expect(versions(other)).toContainText("Version 1 of 2");
});

test("versions in the trash can be told apart", async ({ chat, page, server }) => {
  const id = await server.create({ agent: "demo", title: "Triplets" });
  await server.write(id, put("first", "One"), put("second", "Two"));
  const { conversation } = await server.api("POST", `/conversations/${id}/forks`, { before: "second" });
  for (const one of [id, conversation.id]) await server.api("PATCH", `/conversations/${one}`, { trashed: true });
  await chat.goto("/trash");
  await expect(page.getByRole("listitem").filter({ hasText: "Triplets" })).toContainText([
    /A version from .* with 1 message/,
    /The first version, with 2 messages/,
  ]);
});

test("a version says that a failure which it has inherited is not its own", async ({ chat, server, model }) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.send("heron");
  (await model.calls.take()).refuse(400, "No such bird.");
  await expect(chat.button("Retry")).toBeVisible();
  await expect(chat.transcript).not.toContainText("before this version began");
  await chat.open((await server.api("POST", `/conversations/${id}/forks`, {})).conversation.id);
  await expect(chat.transcript).toContainText("That was before this version began.");
});
