import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { FaultProxy, TestHost } from "@rejoin/testing";
import { ChatPage } from "./chat-page.ts";
import { expect } from "./fixtures.ts";
import { machinePicker, section, test } from "./machines.ts";

test("an answer, a permission and a terminal go on through a killed server", async ({
  chat,
  page,
  server,
  agent,
  isMobile,
}) => {
  await chat.open(await server.create({ agent: "claude" }));
  await chat.button("Terminal").click();
  const rows = page.locator(".xterm-rows");
  await expect(rows).toContainText(/[$#]/);
  await page.getByRole("textbox", { name: "Terminal input" }).focus();
  await page.keyboard.type("kept=all''along; echo be''fore\n");
  await expect(rows).toContainText("before");
  if (isMobile) await chat.button("Terminal").click();
  await chat.send("Count");
  const prompt = (await agent.prompts.take()).say("One, ");
  await expect(chat.transcript).toContainText("One,");

  await server.stop("SIGKILL");
  await expect(chat.status).toHaveText("Offline");
  const outcome = prompt.say("two.").ask({ toolCallId: "c", title: "git push" });
  await server.start();
  await chat.comeBack();
  await chat.button("Allow").click();
  expect(await outcome).toMatchObject({ optionId: "yes" });
  prompt.say("Pushed.").finish();
  await expect(chat.button("Stop")).toBeHidden();
  await expect(chat.messages).toContainText(["Count", "One, two.", "Pushed."]);
  await expect(chat.transcript).not.toContainText("Interrupted");

  if (isMobile) await chat.button("Terminal").click();
  await expect(rows).toContainText("before");
  await expect(page.getByText("Nothing that you type is sent.")).toBeHidden();
  await page.getByRole("textbox", { name: "Terminal input" }).focus();
  await page.keyboard.type("echo $kept\n");
  await expect(rows).toContainText(/before.*allalong/);
});

test("a machine is paired by the line that the page gives, and removed", async ({ chat, page, server }) => {
  await chat.goto("/settings");
  const machines = section(page, "Machines");
  await expect(machines.getByRole("listitem")).toHaveText([/This server's own\. Connected\./]);
  await expect(machinePicker(page)).toHaveCount(0);
  await page.getByLabel("Machine's name").fill("desk");
  await chat.button("Add machine").click();
  await expect(machines).toContainText("This server will then be able to run programs on desk");
  await expect(machines).toContainText("Another machine cannot reach this address.");
  const line = page.getByLabel("Line to run", { exact: true });
  const first = await line.textContent();
  await chat.button("New code").click();
  await expect(line).not.toHaveText(first);

  const [, url, token] = /^REJOIN_URL=(\S+) REJOIN_TOKEN=(\S+) rejoin host$/.exec(await line.textContent());
  const { id } = (await server.api("GET", "/hosts")).hosts.find(({ name }) => name === "desk");
  expect(url).toBe(chat.network.url);
  const desk = new TestHost(server, id, token);
  try {
    await desk.start();
    await expect(machines).toContainText("desk is connected.");
    await expect(line).toBeHidden();
    await expect(machinePicker(page)).toHaveCount(2);
  } finally {
    await desk.destroy();
  }
  await expect(machines).toContainText("Not connected. Last heard just now.");
  await chat.button("Remove desk").click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(machines.getByRole("listitem")).toHaveCount(1);
});

test("a chat is begun on another machine, in a folder that was browsed to @phone", async ({
  chat,
  page,
  agent,
  laptop,
}) => {
  const folder = join(laptop.home, "code/app");
  mkdirSync(folder, { recursive: true });
  await chat.goto("/");
  await page.getByRole("combobox", { name: "Agent" }).selectOption("claude");
  await machinePicker(page).selectOption({ label: "laptop" });
  await expect(page.getByLabel("Folder")).toHaveValue(laptop.home);
  await chat.button("Browse").click();
  for (const name of ["bin", "Up", "code", "app"]) await chat.button(name).click();
  await expect(page.getByRole("heading", { name: folder })).toBeFocused();
  await chat.button("Use this folder").click();
  await chat.send("Tidy up");
  await chat.button("Trust this folder").click();
  const prompt = await agent.prompts.take();
  expect(prompt.process).toMatchObject({ cwd: folder, env: { HOME: laptop.home } });
  prompt.say("Done").finish();

  await expect(page.getByRole("main").locator("header").first()).toContainText("laptop");
  await expect((await chat.list()).getByRole("link", { name: "Tidy up" })).toContainText("laptop");
});

test("a turn and a prompt wait for a machine that is out of reach", async ({
  chat,
  page,
  server,
  agent,
  laptop,
  isMobile,
}) => {
  const link = await FaultProxy.start(server.url);
  try {
    await laptop.stop("SIGTERM");
    laptop.env.REJOIN_URL = link.url;
    await laptop.start();
    await chat.open(await server.create({ agent: "claude", hostId: laptop.id }));
    await chat.send("Count");
    const prompt = (await agent.prompts.take()).say("One, ");
    await expect(chat.transcript).toContainText("One,");

    link.cut();
    await expect(chat.transcript).toContainText("Waiting for laptop");
    await expect(
      page.getByText("laptop is not connected. What you send will wait for it. It was last heard"),
    ).toBeVisible();
    await expect((await chat.list()).getByRole("img", { name: "Waiting for laptop" })).toBeVisible();
    await expect(page.getByRole("img", { name: "Working" })).toHaveCount(0);
    if (isMobile) await page.keyboard.press("Escape");
    prompt.say("two.").finish();
    await chat.send("Again");
    await expect(chat.queue).toContainText("Again");

    link.restore();
    (await agent.prompts.take()).say("Three.").finish();
    await expect(chat.messages).toContainText(["Count", "One, two.", "Again", "Three."]);
    await expect(page.getByText("laptop is not connected")).toBeHidden();
  } finally {
    link.close();
  }
});

test("after a power cut, Continue all continues each turn once", async ({ chat, page, server, model }) => {
  const ids = [await server.create({ agent: "model" }), await server.create({ agent: "model" })];
  for (const id of ids) {
    await server.api("POST", `/conversations/${id}/prompts`, { id: `to-${id}`, text: "Tell a story" });
    (await model.calls.take()).say("Once");
    await expect.poll(async () => (await server.messages(id)).at(-1).text).toBe("Once");
  }
  await server.crash();
  await server.start();

  const other = new ChatPage(await page.context().newPage(), chat.network);
  await Promise.all([chat.open(ids[0]), other.goto("/settings")]);
  const offers = [page, other.page].map((tab) => section(tab, "Interrupted conversations"));
  for (const offer of offers) await expect(offer).toContainText("2 conversations were interrupted.");
  // Held until both tabs have asked.
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.context().route(/\/continue$/, (route) => released.then(() => route.continue()));
  await chat.button("Continue all").dblclick();
  await other.button("Continue all").click();
  release();

  for (const _ of ids) (await model.calls.take()).say(" upon a time.").finish();
  await expect(chat.transcript).toContainText("Once upon a time.");
  for (const offer of offers) await expect(offer).toBeHidden();
  for (const id of ids) {
    await expect
      .poll(async () => (await server.turns(id)).map(({ status }) => status))
      .toEqual(["interrupted", "completed"]);
  }
});
