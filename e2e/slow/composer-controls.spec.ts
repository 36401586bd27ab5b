import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { writeTo } from "@rejoin/testing";
import { offerControls, picker, suggestions } from "../controls.ts";
import { expect } from "../fixtures.ts";
import { test } from "../machines.ts";

async function openAnswered({ chat, server, agent }, fields = {}) {
  offerControls(agent);
  const id = await server.create({ agent: "claude", ...fields });
  await chat.open(id);
  await chat.send("Hello");
  const prompt = await agent.prompts.take();
  prompt.say("Hi").finish();
  await expect(chat.transcript).toContainText("Hi");
  await expect(chat.button("Stop")).toBeHidden();
  return { id, prompt };
}

test("the demo's composer has nothing to choose", async ({ chat, page, server }) => {
  await chat.open(await server.create({ agent: "demo" }));
  await chat.preloaded();
  await chat.composer.fill("/");
  await expect(page.locator(".composer-area").getByRole("button")).toHaveCount(1);
  await expect(page.locator(".composer-area").locator("select, [role=listbox]")).toHaveCount(0);
});

test("a choice is shown in another tab, is refused offline, and a mode that asks nobody is not carried over", async ({
  chat,
  page,
  context,
  server,
  agent,
}) => {
  const { id, prompt } = await openAnswered({ chat, server, agent });
  const other = await context.newPage();
  await other.goto(page.url());
  await picker(page, "Mode").selectOption("Auto (does not ask you)");
  await picker(other, "Model").selectOption("Large");
  await chat.button("All options").click();
  await picker(page, "Fast").selectOption("On");
  await chat.button("Close").click();
  await expect(other.getByTitle("Commands run without your leave.")).toHaveClass(/text-danger/);
  await expect
    .poll(() => prompt.process.heard)
    .toEqual(expect.arrayContaining(["mode auto", "model large", "fast on"]));

  await chat.goOffline();
  await picker(page, "Model").selectOption("Small");
  await expect(page.getByRole("main").getByRole("alert")).toContainText("could not be reached");
  await expect(picker(page, "Model")).toHaveValue("large");
  await chat.comeBack();

  await chat.send("/clear");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Home");
  const { workspace } = (await server.api("GET", `/conversations/${id}`)).conversation;
  await expect(page.getByLabel("Folder")).toHaveValue(workspace);
  await expect(picker(page, "Model")).toHaveValue("large");
  await chat.send("Afresh");
  expect((await agent.prompts.take()).process.heard).toEqual(["new", "model large", "fast on", "prompt"]);
});

test("a model that is chosen again, before any reply has come, is the one that holds", async ({
  chat,
  page,
  server,
  agent,
}) => {
  const { id } = await openAnswered({ chat, server, agent });
  const unanswered = [];
  await page.route(`**/conversations/${id}`, async (route) => {
    if (route.request().method() === "PATCH") unanswered.push(await route.fetch());
    else await route.fallback();
  });
  for (const [index, model] of ["Large", "Small", "Large"].entries()) {
    await picker(page, "Model").selectOption(model);
    await expect.poll(() => unanswered.length).toBe(index + 1);
  }
  expect((await server.api("GET", `/conversations/${id}`)).conversation.options).toMatchObject({ model: "large" });
});

test("commands and files are completed, on another machine, and a named file is linked to", async ({
  chat,
  page,
  server,
  agent,
  laptop,
}) => {
  const workspace = join(realpathSync(laptop.home), "app");
  for (const name of ["src/main.ts", "docs/main notes.md", "node_modules/x/main.js"])
    writeTo(join(workspace, name), "");
  await openAnswered({ chat, server, agent }, { hostId: laptop.id, workspace });

  await chat.composer.pressSequentially("/");
  await expect(suggestions(page)).toContainText(["/review", "/compact", "/clear"]);
  await page.keyboard.press("Escape");
  await expect(suggestions(page)).toHaveCount(0);
  await chat.composer.pressSequentially("rev");
  await page.keyboard.press("Tab");
  await chat.composer.pressSequentially("@mai");
  await expect(suggestions(page)).toHaveText(["main.ts src/", "main notes.md docs/"]);
  await suggestions(page).last().click();
  await page.keyboard.type("for me@example.com");
  await expect(chat.composer).toHaveValue('/review @"docs/main notes.md" for me@example.com');
  await chat.button("Send").click();
  expect((await agent.prompts.take()).blocks).toMatchObject([
    { type: "text" },
    { uri: `file://${workspace}/docs/main%20notes.md` },
  ]);
});

test("a repository's ignored files are not offered, and its settings run nothing", async ({ server }) => {
  const workspace = join(realpathSync(server.home), "repo");
  for (const name of ["kept.ts", "built.ts"]) writeTo(join(workspace, name), "");
  writeTo(join(workspace, ".gitignore"), "built.ts");
  const git = (...args) =>
    execFileSync("git", args, { cwd: workspace, env: { PATH: process.env.PATH, HOME: server.home } });
  git("init", "-q");
  git("add", "kept.ts");
  git("config", "core.fsmonitor", "echo > ran #");
  await server.stop("SIGTERM");
  server.env.PATH += ":/usr/bin";
  await server.start();
  expect(await server.api("GET", `/files?${new URLSearchParams({ workspace, q: ".ts" })}`)).toEqual({
    paths: ["kept.ts"],
  });
  expect(existsSync(join(workspace, "ran"))).toBe(false);
});

test("a turn of the agent's own is marked, its plan is Markdown, and an edit to approve is open", async ({
  chat,
  server,
  agent,
}) => {
  const { prompt } = await openAnswered({ chat, server, agent });
  const planned = prompt.ask({
    toolCallId: "p",
    title: "Approve Plan",
    kind: "switch_mode",
    rawInput: { plan: "## Steps\n1. Rename" },
  });
  await expect(chat.transcript).toContainText("The agent went on by itself");
  await expect(chat.transcript.getByRole("heading", { name: "Steps" })).toBeVisible();
  await chat.button("Allow").click();
  await planned;

  const edited = prompt.ask({
    toolCallId: "e",
    title: "Edit a.ts",
    content: [{ type: "diff", path: "/app/a.ts", oldText: "before", newText: "after" }],
  });
  await expect(chat.transcript.locator("pre")).toHaveText(/^-before\s\+after\s$/);
  await chat.button("Reject").click();
  await edited;
  await expect(chat.transcript.locator("pre")).toBeHidden();
});

test("Escape closes a list of files that failed, and leaves the turn running", async ({
  chat,
  page,
  server,
  agent,
}) => {
  await openAnswered({ chat, server, agent });
  await chat.send("Work");
  const prompt = await agent.prompts.take();
  await page.route(/\/files\?/, (route) => route.abort());
  await chat.composer.fill("@ma");
  await expect(page.getByText("Files cannot be listed.")).toBeVisible();
  await chat.composer.press("Escape");
  await expect(page.getByText("Files cannot be listed.")).toBeHidden();
  prompt.say("Done").finish();
  await expect(chat.transcript).toContainText("Done");
  expect(prompt.process.heard).not.toContain("cancel");
});

test("every button of the composer stays in sight above a keyboard", async ({ chat, page, server, agent }) => {
  await openAnswered({ chat, server, agent });
  await chat.send("Work");
  await agent.prompts.take();
  await chat.composer.fill("And then");
  for (const [width, height] of [
    [320, 260],
    [320, 310],
    [568, 200],
  ]) {
    await page.setViewportSize({ width, height });
    for (const name of ["Send now", "Stop", "Send"]) await expect(chat.button(name)).toBeInViewport({ ratio: 1 });
  }
});

test("a form begins with its defaults", async ({ chat, page, server, agent }) => {
  await openAnswered({ chat, server, agent });
  await chat.send("Serve it");
  const properties = { tls: { type: "boolean", default: true }, port: { type: "integer", default: 5432 } };
  const reply = (await agent.prompts.take()).askByForm("How?", { type: "object", properties });
  await expect(page.getByLabel("port")).toHaveValue("5432");
  await chat.button("Answer").click();
  expect(await reply).toEqual({ action: "accept", content: { tls: true, port: 5432 } });
});
