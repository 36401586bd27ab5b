import { realpathSync } from "node:fs";
import { put, TestServer } from "@rejoin/testing";
import { expect, test } from "./fixtures.ts";

const workIn = async (server, title) => {
  const id = await server.create({ title, workspace: realpathSync(server.home) });
  await server.write(id, put("m", "hello"));
  return id;
};

/** Playwright's `finished()` can hang on a reply that the page has read, so the page's own record of it is awaited. */
const untilResumeIsRead = (page) =>
  page.waitForFunction(() => performance.getEntriesByType("resource").some(({ name }) => name.includes("/resume")));

test("the start page resumes once that is turned on, says so, and leaves New chat and a draft alone", async ({
  chat,
  page,
  server,
}) => {
  const heading = page.getByRole("heading", { level: 1 });
  const openStartPage = () => chat.goto("/").then(() => untilResumeIsRead(page));
  await workIn(server, "Where I was");
  await openStartPage();
  await expect(heading).toHaveText("Home");

  try {
    await chat.goto("/settings");
    await chat.button("Turn on").first().click();
    await expect(page.getByText("Auto-resume is on")).toBeVisible();
    await chat.goto("/");
    await expect(heading).toHaveText("Where I was");
    await expect(page.getByRole("status", { name: "Auto-resume" })).toHaveText("Resumed “Where I was”.");

    await (await chat.list()).getByRole("link", { name: "New chat", exact: true }).click();
    await expect(heading).toHaveText("Home");
    expect(await page.getByRole("status", { name: "Auto-resume" }).textContent()).toBe("");
    await chat.composer.fill("half a thought");
    await openStartPage();
    await expect(chat.composer).toHaveValue("half a thought");
    await expect(heading).toHaveText("Home");
  } finally {
    await server.api("PATCH", "/settings", { autoResume: false });
  }
});

test("the link that `serve` prints leads where its flags say", async ({ page }) => {
  const flags = [];
  const server = await TestServer.start({}, flags);
  try {
    const older = await workIn(server, "Older");
    await workIn(server, "Newer");
    await server.api("PATCH", "/settings", { autoResume: true });
    for (const [given, title, receipt] of [
      [[], "Newer", true],
      [["--resume", older], "Older", false],
      [["--resume", "nonsense"], "Home", false],
      [["--fresh"], "Home", false],
    ]) {
      await server.stop("SIGTERM");
      flags.splice(0, flags.length, ...given);
      server.log = "";
      await server.start();
      expect(server.log.includes("Resumed “Newer”.")).toBe(receipt);
      await page.goto(/Sign in: (\S+)/.exec(server.log)[1]);
      if (title === "Home") await untilResumeIsRead(page);
      await expect(page.getByRole("heading", { level: 1 })).toHaveText(title);
      if (given.includes("nonsense")) await expect(page.getByLabel("Auto-resume")).toContainText("no conversation");
    }
  } finally {
    await server.destroy();
  }
});
