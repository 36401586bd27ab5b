import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { TestServer, TestViewer, writeTo } from "@rejoin/testing";
import { browserTest, expect } from "./fixtures.ts";

const test = browserTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async server({}, use) {
    const server = await TestServer.start({ SHELL: "/bin/bash" });
    await use(server);
    await server.destroy("SIGTERM");
  },
  async pane({ chat, page, server }, use) {
    const id = await server.create({ agent: "demo", workspace: realpathSync(server.home) });
    await chat.open(id);
    await chat.button("Terminal").click();
    const region = page.getByRole("region", { name: "Main pane" });
    const rows = region.locator(".xterm-rows");
    await expect(rows).toContainText(/[$#]/);
    const type = async (keys) => {
      await region.getByRole("textbox", { name: "Terminal input" }).focus();
      await page.keyboard.type(keys);
    };
    const [{ id: paneId }] = (await server.api("GET", `/conversations/${id}/panes`)).panes;
    const lines = async () => (await rows.locator("> div").allTextContents()).map((line) => line.trim());
    await use({ id, paneId, region, rows, type, lines });
  },
});

const NUMBERED = Array.from({ length: 500 }, (_, index) => `line ${index + 1}`);

test("a full-screen program is intact after a dropped link, a silent one and a reload", async ({
  chat,
  page,
  server,
  pane,
}) => {
  writeTo(join(server.home, "long.txt"), NUMBERED.join("\n"));
  await pane.type("echo under''neath; less -P 'the status line' long.txt\n");
  await expect(pane.rows).toContainText("the status line");
  const height = (await pane.lines()).length;
  const from = (first) => [...NUMBERED.slice(first - 1, first + height - 2), "the status line"];
  expect(await pane.lines()).toEqual(from(1));

  const other = await TestViewer.open(server, pane.paneId);
  chat.network.cut();
  await expect(pane.region.getByRole("status")).toContainText("Reconnecting");
  other.type("200g");
  await other.shows(/line 200\n/);
  await chat.comeBack();
  await expect.poll(pane.lines).toEqual(from(200));

  chat.network.stall();
  other.type("300g");
  await other.shows(/line 300\n/);
  await chat.comeBack();
  await expect.poll(pane.lines).toEqual(from(300));

  await page.reload();
  await expect.poll(pane.lines).toEqual(from(300));
  await pane.type("jq");
  await expect(pane.rows).toContainText("underneath");
  await expect(pane.rows).not.toContainText("line 301");
});

test("the menu pins a command, which runs at a restart and not at a reload", async ({ chat, page, server, pane }) => {
  await chat.button("Pane options").click();
  await chat.button("At the next start…").click();
  await page.getByRole("textbox", { name: "Command" }).fill("echo '<b>pinned</b>' | tee -a ran");
  await chat.button("Turn on").click();
  await expect(chat.button("Turn on")).toBeHidden();
  await chat.button("Save").click();
  await expect(chat.button("Pinned")).toBeVisible();

  await page.reload();
  await expect(pane.rows).toContainText(/[$#]/);
  await server.stop("SIGTERM");
  await server.start();
  await chat.comeBack();
  await expect.poll(pane.lines).toContain("<b>pinned</b>");
  await expect.poll(() => readFileSync(join(server.home, "ran"), "utf8")).toBe("<b>pinned</b>\n");
});

test("a split takes the main pane's place", async ({ chat, page, pane }) => {
  await chat.button("Split").click();
  const split = page.getByRole("region", { name: "Split pane" });
  await expect(split.locator(".xterm-rows")).toContainText(/[$#]/);
  await split.getByRole("textbox", { name: "Terminal input" }).focus();
  await page.keyboard.type("echo the sec''ond\n");
  await expect(split).toContainText("the second");

  await chat.button("Main").click();
  await pane.region.getByRole("button", { name: "Pane options" }).click();
  await chat.button("Close the pane").click();
  await page.getByRole("dialog").getByRole("button", { name: "Close the pane" }).click();
  await expect(pane.rows).toContainText("the second");
  await expect(split).toBeHidden();
});

test("a phone has the keys that its keyboard lacks, and scrolls by touch @phone-only", async ({ chat, page, pane }) => {
  await pane.type("seq 300; sleep 1000\n");
  await expect.poll(pane.lines).toContain("300");
  await chat.button("Ctrl").tap();
  await page.keyboard.type("c");
  await expect(pane.rows).toContainText("^C");
  await chat.button("Up").tap();
  await expect(pane.rows).toContainText("seq 300; sleep 1000");

  const devtools = await page.context().newCDPSession(page);
  const touch = (type, y) => devtools.send("Input.dispatchTouchEvent", { type, touchPoints: y ? [{ x: 200, y }] : [] });
  await touch("touchStart", 200);
  for (let y = 230; y <= 500; y += 30) await touch("touchMove", y);
  await touch("touchEnd");
  await expect.poll(pane.lines).not.toContain("290");
});

test("the denylist names an entry that it refuses, and says when it is saved", async ({ chat, page, server }) => {
  await server.api("PATCH", "/settings", { restorePanes: true });
  await chat.goto("/settings");
  const section = page.getByRole("region", { name: "Starting" });
  await section.getByRole("textbox").fill("rm /usr/bin/sleep");
  await chat.button("Save the list").click();
  await expect(section.getByRole("alert")).toContainText("/usr/bin/sleep");
  await section.getByRole("textbox").fill("rm, sleep");
  await chat.button("Save the list").click();
  await expect(section.getByRole("status")).toHaveText("Saved.");
  expect(await server.api("GET", "/settings/denylist")).toEqual({ names: ["rm", "sleep"] });
});
