// What the page says and does while a machine is away, removed or out of date.
import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, FaultProxy, writeTo } from "@rejoin/testing";
import { ChatPage } from "../chat-page.ts";
import { expect } from "../fixtures.ts";
import { machinePicker, section, test } from "../machines.ts";

const chooseClaude = (page) => page.getByRole("combobox", { name: "Agent" }).selectOption("claude");

async function quit(host) {
  await host.stop("SIGTERM");
  await host.until("offline");
}

test("a chat begun offline for a machine that is away keeps its machine, and waits", async ({
  chat,
  page,
  agent,
  laptop,
}) => {
  await quit(laptop);
  await chat.goto("/");
  await chooseClaude(page);
  await machinePicker(page).selectOption({ label: "laptop (not connected)" });
  await chat.button("Browse").click();
  await expect(page.getByRole("dialog")).toContainText("Its folders cannot be listed until it is back.");
  await section(page, "Recent projects").getByRole("button").click();
  await chat.goOffline();
  await chat.send("Tidy up");
  await expect(page.getByText("Saved here.")).toBeVisible();
  await chat.comeBack();
  await expect(chat.queue).toContainText("Waiting for laptop");

  await laptop.start();
  await chat.button("Trust this folder").click();
  expect((await agent.prompts.take()).process.cwd).toBe(laptop.home);
});

test("each machine keeps its own folder, and a bad one can be browsed away from", async ({
  chat,
  page,
  server,
  laptop,
}) => {
  for (let n = 0; n < 20; n++) mkdirSync(join(laptop.home, `project-${n}`));
  await chat.goto("/");
  await chooseClaude(page);
  const folder = page.getByRole("combobox", { name: "Folder" });
  await folder.fill("bin");
  await machinePicker(page).selectOption({ label: "laptop" });
  await expect(folder).toHaveValue(laptop.home);
  await folder.fill("nowhere");
  await chat.button("Browse").click();
  await page.getByLabel("Filter").fill("T-17");
  await page.getByRole("list", { name: "Subfolders" }).getByRole("button").click();
  await chat.button("Use this folder").click();

  await page.reload();
  await expect(machinePicker(page)).toHaveValue(laptop.id);
  await expect(folder).toHaveValue(join(laptop.home, "project-17"));
  await machinePicker(page).selectOption({ index: 0 });
  await expect(folder).toHaveValue("bin");
  await chat.button("Browse").click();
  await expect(page.getByRole("heading", { name: join(realpathSync(server.home), "bin") })).toBeVisible();
});

test("a terminal says that its machine is away, and opens and comes back by itself", async ({
  chat,
  page,
  server,
  laptop,
}) => {
  await chat.open(await server.create({ agent: "claude", hostId: laptop.id }));
  await quit(laptop);
  await chat.button("Terminal").click();
  await expect(page.getByText("laptop is not connected. The terminal will open once it is back.")).toBeVisible();
  await laptop.start();
  const rows = page.locator(".xterm-rows");
  await expect(rows).toContainText(/[$#]/);

  await quit(laptop);
  const trouble = page.getByText("Nothing that you type is sent.");
  await expect(trouble).toContainText("laptop is not connected. It was last heard just now.");
  await laptop.start();
  await expect(trouble).toBeHidden();
  await page.getByRole("textbox", { name: "Terminal input" }).focus();
  await page.keyboard.type("echo ba''ck\n");
  await expect(rows).toContainText("back");
});

test("a conversation whose machine is removed says where a prompt would go", async ({
  chat,
  page,
  server,
  agent,
  laptop,
}) => {
  await chat.open(await server.create({ agent: "claude", hostId: laptop.id }));
  await chat.send("Count");
  (await agent.prompts.take()).say("One");
  await chat.send("Again");
  await expect(chat.queue).toContainText("Queued");
  await server.api("DELETE", `/hosts/${laptop.id}`);
  await expect(chat.transcript).toContainText("Its machine was removed.");
  await expect(chat.queue).toContainText("On hold");
  await expect(
    page.getByText(/^laptop has been removed\. What you send will run on .+, this server's own/),
  ).toBeVisible();
  await expect((await chat.list()).getByRole("link", { name: "Count" })).toContainText("laptop, removed");
});

test("another machine's transcripts are followed from Settings, and restored there", async ({
  chat,
  page,
  server,
  laptop,
}) => {
  const lines = new ClaudeLines({ cwd: laptop.home });
  const file = writeTo(
    join(laptop.home, `.claude/projects/-app/${lines.id}.jsonl`),
    lines.chat("Feed the quokka", "Fed"),
  );
  await chat.goto("/settings");
  const transcripts = section(page, "Transcripts");
  await machinePicker(transcripts).selectOption({ label: "laptop" });
  await transcripts
    .getByRole("listitem")
    .filter({ hasText: join(laptop.home, ".claude/projects") })
    .getByRole("button")
    .click();
  await expect.poll(async () => (await server.api("GET", "/search?q=quokka")).hits).toHaveLength(1);
  rmSync(file);
  const link = (await chat.list()).getByRole("link", { name: "Feed the quokka" });
  await expect(link).toContainText("laptop");
  await link.click();
  await chat.button("Restore").click();
  await expect(page.getByRole("dialog")).toContainText("That is on laptop.");
  await page.getByRole("dialog").getByRole("button", { name: "Restore" }).click();
  await expect(chat.button("Done")).toBeVisible();
  expect(existsSync(file)).toBe(true);
});

test("the server's own machine is restarted when it is out of date, and the offer to continue can be dismissed", async ({
  chat,
  page,
  server,
  agent,
}) => {
  const id = await server.create({ agent: "claude" });
  await chat.open(id);
  await chat.send("Count");
  (await agent.prompts.take()).say("One");
  await server.stop("SIGKILL");
  server.env.PATH += ":/nowhere";
  await server.start();

  await chat.goto("/settings");
  const machines = section(page, "Machines");
  await expect(machines).toContainText("Out of date.");
  await chat.button("Restart").click();
  await page.getByRole("dialog").getByRole("button", { name: "Restart" }).click();
  await expect(machines.getByRole("listitem")).toHaveText(/Connected\.$/);

  const offer = section(page, "Interrupted conversations");
  await expect(offer).toContainText("1 conversation was interrupted.");
  await offer.getByRole("link", { name: "Count" }).click();
  await expect(chat.button("Continue")).toBeVisible();
  await expect(offer).toBeHidden();
  await page.goBack();
  await offer.getByRole("button", { name: "Dismiss" }).click();
  await expect(offer).toBeHidden();
  expect((await server.api("GET", "/interrupted-turns")).turns).toMatchObject([{ conversationId: id }]);
});

test("a Stop for a machine that is away says so, beats an earlier Allow, and can be continued after a withdrawal", async ({
  chat,
  page,
  otherDevice,
  server,
  agent,
  laptop,
}) => {
  const link = await FaultProxy.start(server.url);
  await laptop.stop("SIGTERM");
  laptop.env.REJOIN_URL = link.url;
  await laptop.start();
  const id = await server.create({ agent: "claude", hostId: laptop.id });
  const { url, user } = await server.api("POST", "/invitations", { name: "Guest" });
  await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "read" });
  await otherDevice.goto(url);
  await chat.open(id);
  await chat.send("Push it");
  const outcome = (await agent.prompts.take()).say("Pushing").ask({ toolCallId: "c", title: "git push --force" });
  await (await new ChatPage(otherDevice).list()).getByRole("link", { name: "Push it" }).click();
  await expect(chat.button("Allow")).toBeVisible();

  link.cut();
  await chat.button("Allow").click();
  await expect(otherDevice.getByText("Waiting for laptop")).toBeVisible();
  await chat.button("Stop").click();
  await expect(chat.transcript).toContainText("laptop has not heard yet");
  await chat.button("Continue").click();
  await expect(chat.button("Continue")).toBeHidden();
  await expect((await chat.list()).getByRole("img", { name: "Waiting for laptop" })).toBeVisible();
  if (page.viewportSize().width < 768) await page.keyboard.press("Escape");
  await chat.button("Withdraw").click();
  await chat.button("Continue").click();
  await expect(chat.queue).toContainText("Continue");

  link.restore();
  expect(await outcome).toEqual({ outcome: "cancelled" });
  expect((await agent.prompts.take()).text).toContain("You were cut off");
  await expect(chat.transcript).toContainText("stopped before it was given that answer");
  link.close();
});

test("a pairing line that another tab has replaced is taken away", async ({ chat, page, server }) => {
  await chat.goto("/settings");
  await page.getByLabel("Machine's name").fill("desk");
  await chat.button("Add machine").click();
  await expect(section(page, "Pairing desk")).toContainText("REJOIN_TOKEN");
  await server.api("POST", "/hosts", { name: "desk" });
  await expect(section(page, "Pairing desk")).toHaveText("The code for desk has been replaced by a newer one.");
});

test("a member asks nothing that is the owner's alone", async ({ otherDevice, server, laptop }) => {
  const id = await server.create({ agent: "claude", hostId: laptop.id });
  const { url, user } = await server.api("POST", "/invitations", { name: "Guest" });
  await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "read" });
  await otherDevice.goto(url);
  await expect(otherDevice.getByRole("heading", { name: "Home" })).toBeVisible();
  const refused = [];
  otherDevice.on("response", (got) => got.status() >= 400 && refused.push(got.url()));
  await otherDevice.goto(`${server.url}/c/${id}`);
  await expect(otherDevice.getByLabel("Connection")).toHaveText("Live");
  const lastRead = otherDevice.waitForResponse(/interrupted-turns/);
  await otherDevice.goto(`${server.url}/settings`);
  await lastRead;
  await expect(section(otherDevice, "Appearance")).toBeVisible();
  await expect(section(otherDevice, "Machines")).toBeHidden();
  expect(refused).toEqual([]);
});
