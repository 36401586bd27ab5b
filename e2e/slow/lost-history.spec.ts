import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, jsonl, writeTo } from "@rejoin/testing";
import { expect, testWithOwnServer } from "../fixtures.ts";

const test = testWithOwnServer();
test.describe.configure({ mode: "serial" });

const follow = (server, ...dirs) =>
  server.api("PUT", "/imports/roots", { roots: dirs.map((dir) => ({ agent: "claude", dir })) });

async function importSession(server, project, ...texts) {
  const lines = new ClaudeLines({ cwd: `/gone/${project}` });
  const path = writeTo(join(server.home, `.claude/projects/-${project}/${lines.id}.jsonl`), lines.chat(...texts));
  await follow(server, "~/.claude/projects");
  await expect.poll(async () => (await server.request("GET", `/transcripts/${lines.id}`)).status).toBe(200);
  return { lines, path, id: (await server.api("GET", `/transcripts/${lines.id}`)).conversationId };
}

test("a clean-up is announced in the list, and restored by project and then all at once", async ({
  chat,
  page,
  server,
}) => {
  const sessions = [];
  for (const project of ["shop", "shop", "blog"])
    sessions.push(await importSession(server, project, `About the ${project}`));
  await server.api("PUT", `/conversations/${sessions[2].id}/list-pin`);
  await chat.goto("/");
  await expect((await chat.list()).getByRole("region", { name: "blog" })).toContainText("Listed above.");
  for (const { path } of sessions) rmSync(path);
  const news = page.getByRole("link", { name: "3 conversations lost history on disk." });
  await news.click();
  await expect(page.getByRole("main").getByRole("link", { name: "About the blog" })).toBeVisible();
  const dialog = page.getByRole("dialog");
  await page
    .getByRole("main")
    .getByRole("region", { name: "shop" })
    .getByRole("button", { name: "Restore project" })
    .click();
  await dialog.getByRole("button", { name: "Restore" }).dblclick();
  await expect(dialog).toContainText("Restored 2 conversations");
  expect(sessions.map(({ path }) => existsSync(path))).toEqual([true, true, false]);
  await chat.button("Done").click();

  await chat.button("Restore all").click();
  await dialog.getByRole("button", { name: "Restore" }).click();
  await chat.button("Done").click();
  await expect(page.getByText("Every transcript is on disk.")).toBeVisible();
  expect([existsSync(sessions[2].path), (await server.api("GET", "/imports")).newlyLost]).toEqual([true, 0]);
});

test("a file with only its newest turn shows the old turns too, and Restore joins them", async ({
  chat,
  page,
  server,
}) => {
  const { lines, path, id } = await importSession(server, "shop", "Months of work", "Indeed");
  await chat.open(id);
  writeFileSync(path, lines.chat("Only this"));
  await expect(chat.messages).toContainText(["Months of work", "Indeed", /had lost history.*Only this/s]);
  await chat.button("Restore").click();
  await expect(page.getByRole("dialog")).toContainText("Join the old turns to the new?");
  await page.getByRole("dialog").getByRole("button", { name: "Restore" }).click();
  await chat.button("Done").click();
  await expect(page.getByText("Backed up from Claude Code.")).toBeVisible();
  await expect(chat.transcript).not.toContainText("had lost history");
  expect(readFileSync(path, "utf8")).toMatch(/Months of work.*Only this/s);

  await follow(server);
  await expect(page.getByText("so new turns are not backed up")).toBeVisible();
});

test("a link leads to its message after a rewrite has moved it", async ({ chat, page, server }) => {
  const texts = Array.from({ length: 120 }, (_, index) => `Line ${index}.`);
  const { path, id } = await importSession(server, "shop", ...texts);
  const linked = (await server.api("GET", `/conversations/${id}/messages?after=10&limit=1`)).messages[0];
  writeFileSync(path, jsonl(new ClaudeLines().user("Inserted")) + readFileSync(path));
  await expect.poll(async () => (await server.api("GET", `/conversations/${id}`)).conversation.messageCount).toBe(121);
  await chat.goto(`/c/${id}#${linked.id}`);
  await expect(page.getByRole("main").getByText("Line 10.", { exact: true })).toBeInViewport();
});
