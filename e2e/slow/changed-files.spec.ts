import { readdirSync } from "node:fs";
import { AxeBuilder } from "@axe-core/playwright";
import { dialog, files, openProject, test } from "../changes.ts";
import { expect } from "../fixtures.ts";

const RESTORE = "Restore the files to before this turn";

test("2,000 changed files fit a 320 px screen, and a double click restores them once", async ({
  chat,
  page,
  project,
}) => {
  await page.setViewportSize({ width: 320, height: 640 });
  const odd = `a <b onclick=x>${"long".repeat(40)}.txt`;
  const many = Array.from({ length: 1999 }, (_, index) => [`src/file-${index}.ts`, `${index}\n`]);
  await project.turn({ ...Object.fromEntries(many), [odd]: `<i>${"wide ".repeat(99)}</i>\n` });
  await chat.open(project.id);
  await chat.button("2,000 files changed +2,000 −0").click();
  await expect(files(page)).toHaveCount(100);
  await page.getByRole("button", { name: odd }).click();
  await expect(files(page).first()).toContainText("<i>wide");
  const overflowing = (root) =>
    [root, ...root.querySelectorAll("div")].filter((box) => box.scrollWidth > box.clientWidth).length;
  expect(await page.getByRole("dialog").evaluate(overflowing)).toBe(0);
  expect((await new AxeBuilder({ page }).include("dialog").analyze()).violations).toEqual([]);
  await page.getByLabel("Filter the files").fill("1998");
  await expect(files(page)).toHaveCount(1);

  await chat.button(RESTORE).click();
  await chat.button("Restore").dblclick();
  await expect(page.getByText("Restored 2,000 files")).toBeVisible();
  expect(readdirSync(project.folder)).toEqual([]);
});

test("a preview waits for a working turn and for the network, and a second tab offers the Undo", async ({
  chat,
  page,
  project,
  network,
}) => {
  await project.turn({ a: "1\n" });
  await chat.open(project.id);
  const second = await page.context().newPage();
  await second.goto(`${network.url}/c/${project.id}`);
  await chat.button("1 file changed +1 −0").click();
  const working = await project.begin();
  await chat.button(RESTORE).click();
  const preview = dialog(page, "Restore the files");
  await expect(preview.getByRole("alert")).toContainText("An agent is working in that folder");
  await expect(chat.button("Restore")).toBeDisabled();
  working.finish();
  await expect(files(preview)).toHaveCount(1);

  await chat.goOffline();
  await chat.button("Restore").click();
  await expect(preview.getByRole("alert")).toBeVisible();
  await chat.comeBack();
  await expect(preview.getByRole("alert")).toBeHidden();
  // Stands in for a change that comes after the page's last look.
  await page.route("**/restores", (route) => route.continue(project.write({ late: "" })), { times: 1 });
  await chat.button("Restore").click();
  await expect(preview.getByRole("alert")).toContainText("have changed since the preview");
  await expect(files(preview)).toHaveCount(2);
  await chat.button("Restore").click();
  await expect(second.getByRole("button", { name: "Undo" })).toBeVisible();
});

test("with its machine away, a conversation still has its lists, and says why it has no diffs", async ({
  chat,
  page,
  server,
  agent,
  laptop,
}) => {
  const project = await openProject(server, agent, laptop.home, laptop.id);
  await project.turn({ a: "1\n" });
  await project.turn({ a: "1\n2\n", b: "1\n" });
  await laptop.stop("SIGTERM");
  await chat.open(project.id);
  await chat.button("Conversation options").click();
  await chat.button("Changes").click();
  await expect(dialog(page, "This conversation's changes")).toContainText("2 files changed +3 −0");
  await files(page).first().getByRole("button").click();
  await expect(files(page).first()).toContainText("laptop is not connected.");
  await laptop.start();
  await expect(files(page).first().locator("code").last()).toHaveText("1\n2");
});

test("a turn on a machine with no git says that it has no checkpoint", async ({ chat, server, agent }) => {
  const id = await server.create({ agent: "claude" });
  await server.api("POST", `/conversations/${id}/prompts`, { id: "p", text: "Go" });
  (await agent.prompts.take()).say("Done").finish();
  await chat.open(id);
  await expect(chat.transcript).toContainText("This turn has no checkpoint. Git is not installed on this machine.");
});
