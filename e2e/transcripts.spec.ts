import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, jsonl, writeTo } from "@rejoin/testing";
import { expect, testWithOwnServer } from "./fixtures.ts";

// What is imported changes the list for every test.
const test = testWithOwnServer();
test.describe.configure({ mode: "serial" });

function writeSession(server, project, ...texts) {
  const lines = new ClaudeLines({ cwd: `/gone/${project}` });
  return {
    lines,
    path: writeTo(join(server.home, `.claude/projects/-${project}/${lines.id}.jsonl`), lines.chat(...texts)),
  };
}

async function openSession(chat, server, { lines }) {
  await expect.poll(async () => (await server.request("GET", `/transcripts/${lines.id}`)).status).toBe(200);
  await chat.open((await server.api("GET", `/transcripts/${lines.id}`)).conversationId);
}

test("the first page asks before anything is read, and the list is then grouped by project", async ({
  chat,
  page,
  server,
}) => {
  writeSession(server, "shop", "Fix the basket", "Done");
  writeSession(server, "blog", "Write a post", "Done");
  await chat.goto("/");
  await expect(page.getByRole("region", { name: "Back up transcripts" })).toContainText(".claude/projects");
  expect((await server.api("GET", "/conversations")).conversations).toEqual([]);
  await chat.button("Back them up").click();
  await expect(chat.button("Back them up")).toBeHidden();

  const list = await chat.list();
  await expect(list.getByRole("region", { name: "blog" }).getByRole("link")).toHaveText(["Write a post"]);
  await list.getByRole("region", { name: "shop" }).getByRole("link", { name: "Fix the basket" }).click();
  await expect(chat.messages).toContainText(["Fix the basket", "Done"]);
});

test("a transcript is followed live, through a cut link, down to its subagent", async ({ chat, page, server }) => {
  const session = writeSession(server, "shop", "Rename it");
  const { lines, path } = session;
  await openSession(chat, server, session);
  appendFileSync(
    path,
    jsonl(lines.call("edit", "Edit", { file_path: "a.ts", old_string: "before", new_string: "after" })),
  );
  await expect(chat.messages).toContainText(["Rename it", "Proposed for a.ts"]);

  await chat.goOffline();
  appendFileSync(
    path,
    jsonl(
      lines.result("edit", "ok"),
      lines.call("task", "Agent", {}),
      lines.result("task", "ok", {}, { toolUseResult: { agentId: "a" } }),
    ),
  );
  writeTo(
    path.replace(".jsonl", "/subagents/agent-a.jsonl"),
    new ClaudeLines({ sessionId: lines.id }).chat("Check the callers"),
  );
  await chat.comeBack();
  await chat.button("Edited 1 file, started 1 subagent").click();
  await chat.button("Edited a.ts").click();
  await expect(chat.transcript.locator("pre")).toHaveText("-before\n+after");

  await chat.transcript.getByRole("link", { name: "Check the callers" }).click();
  await page.getByRole("main").getByRole("link", { name: "Rename it" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Rename it");
});

test("a conversation says when a different file has its session's id", async ({ chat, page, server }) => {
  const session = writeSession(server, "shop", "The longer one", "Done");
  await openSession(chat, server, session);
  const lines = new ClaudeLines({ sessionId: session.lines.id, cwd: "/gone/elsewhere" });
  const other = writeTo(session.path.replace("/-shop/", "/-elsewhere/"), lines.chat("Other"));
  await expect(page.getByText("A different file has this session's id too, and is saved as Copy 2.")).toBeVisible();
  rmSync(other);
  await expect(page.getByText("A different file had this session's id too")).toBeVisible();
  await chat.button("Saved copies").click();
  await expect(page.getByRole("dialog")).toContainText(/Copy 2: \S+-elsewhere\S+ \(gone\)/);
  await chat.button("Open").click();
  await expect(chat.messages).toContainText(["Other"]);

  await openSession(chat, server, session);
  await chat.button("Saved copies").click();
  await page.getByRole("listitem").filter({ hasText: "Copy 2" }).getByRole("button", { name: "Restore" }).click();
  const question = page.getByRole("dialog", { name: "Restore copy 2?" });
  await expect(question).toBeVisible();
  await expect(question).not.toContainText("will leave the conversation");
  await question.getByRole("button", { name: "Restore" }).click();
  await expect(page.getByRole("dialog", { name: "Restored" })).toContainText("cd /gone/elsewhere && claude --resume");
});

test("search jumps to an old message and unfolds it, and its filters narrow it", async ({ chat, page, server }) => {
  const { lines, path } = writeSession(server, "zoo", "Feed them");
  appendFileSync(
    path,
    jsonl(lines.call("c", "Bash", { command: "ls" }), lines.result("c", `${"row\n".repeat(2000)}<b>feedQuokka</b>.ts`)),
  );
  appendFileSync(path, lines.chat(...Array.from({ length: 300 }, (_, n) => `filler ${n}`)));
  await expect.poll(async () => (await server.api("GET", "/search?q=quokka")).hits).toHaveLength(1);
  await chat.goto("/");
  await expect(chat.composer).toBeVisible();
  await page.keyboard.press("Control+k");
  const [box, results] = [
    page.getByRole("combobox", { name: "Search" }),
    page.getByRole("listbox").getByRole("option"),
  ];
  await box.fill("quokka");
  await expect(results).toHaveText([/<b>feedQuokka<\/b>.ts.*Feed them/]);
  await expect(results.locator("mark")).toHaveText("Quokka");
  await page.getByLabel("Filter by project").selectOption("shop");
  await expect(page.getByText("Nothing matches.")).toBeVisible();
  await page.getByLabel("Filter by project").selectOption("zoo");
  await box.press("Enter");
  const markInSight = () =>
    page.evaluate(() => {
      const [range] = CSS.highlights.get("sought") ?? [];
      const { x = 0, y = 0 } = range?.getBoundingClientRect() ?? {};
      return document.elementFromPoint(x + 2, y + 2)?.contains(range?.startContainer ?? null) && range.toString();
    });
  await expect.poll(markInSight).toBe("Quokka");
  await page.reload();
  await expect.poll(markInSight).toBe("Quokka");

  await page.keyboard.press("Control+k");
  await box.fill("filler");
  await chat.button("Show more").last().click();
  await expect(results).toHaveCount(80);
  await chat.button("Skip to older conversations").click();
  await expect(chat.button("Skip to older conversations")).toBeHidden();
});

test("what is gone is listed, warned of and restored, and a stub takes Replace", async ({ chat, page, server }) => {
  const session = writeSession(server, "shop", "Months of work", "Indeed");
  const original = readFileSync(session.path);
  const dialog = page.getByRole("dialog");
  await openSession(chat, server, session);
  rmSync(session.path);
  await expect(page.getByText("Gone from disk, and kept here.")).toBeVisible();
  const list = await chat.list();
  await list.getByRole("link", { name: "Gone from disk 1" }).click();
  await page.getByRole("main").getByRole("link", { name: "Months of work" }).click();

  await chat.button("Conversation options").click();
  await chat.button("Delete").click();
  await expect(chat.button("Undo")).toBeVisible();
  await expect((await chat.list()).getByRole("link", { name: "Gone from disk" })).toHaveCount(0);
  await list.getByRole("link", { name: "Trash" }).click();
  await chat.button("Delete for good").click();
  await expect(dialog).toContainText("This is the last copy");
  await chat.button("Cancel").click();
  await page.getByRole("main").getByRole("link", { name: "Months of work" }).click();
  await chat.button("Undo").click();
  await expect(page.getByText("Gone from disk, and kept here.")).toBeVisible();

  writeFileSync(session.path, "");
  await expect(page.getByText("Overwritten on disk, and kept here.")).toBeVisible();
  await chat.button("Restore").click();
  await dialog.getByRole("button", { name: "Restore" }).click();
  await chat.button("Replace").click();
  await expect(dialog.getByRole("status", { name: "Resume command" })).toHaveText(
    `cd /gone/shop && claude --resume ${session.lines.id}`,
  );
  expect(readFileSync(session.path)).toEqual(original);
  await chat.button("Done").click();
  await expect(page.getByText("Backed up from Claude Code.")).toBeVisible();
});

test("a rewrite is shown in place, and the earlier revision can be read and exported", async ({
  chat,
  page,
  server,
}) => {
  const session = writeSession(server, "shop", "The old story", "Once");
  await openSession(chat, server, session);
  writeFileSync(session.path, readFileSync(session.path, "utf8").replace("old story", "new story"));
  await expect(chat.messages).toContainText(["The new story", "Once"]);
  await chat.button("Saved copies").click();
  await page.getByRole("listitem").filter({ hasText: "Copy 1" }).getByRole("button", { name: "Open" }).click();
  await expect(chat.messages).toContainText(["The old story", "Once"]);

  await chat.button("Conversation options").click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export as Markdown" }).click(),
  ]);
  expect(download.suggestedFilename()).toBe("The-old-story-copy-1.md");
  expect(readFileSync(await download.path(), "utf8")).toContain("\nOnce\n");
});

test("the settings follow another folder, and name a file that failed", async ({ chat, page, server }) => {
  writeTo(join(server.home, "more/cut.jsonl.zst"), "not compressed");
  await chat.goto("/settings");
  await page.getByLabel("Whose transcripts").selectOption("codex");
  await page.getByLabel("Another folder").fill("more");
  await chat.button("Add folder").click();
  await expect(page.getByText("is not a folder's full path")).toBeVisible();
  await page.getByLabel("Another folder").fill("~/more");
  await chat.button("Add folder").click();
  await expect(page.getByRole("region", { name: "Transcripts" })).toContainText("could not be decompressed");
});

test("the list shows an import's progress for as long as it lasts", async ({ chat, server }) => {
  const report = (progress) =>
    server.api("POST", "/imports/reports", { host: "laptop", progress, failed: [], failedCount: 0 });
  await chat.goto("/");
  const bar = (await chat.list()).getByRole("progressbar", { name: "Backing up 1 of 4 files" });
  await report({ filesDone: 1, filesTotal: 4, bytesDone: 250, bytesTotal: 1000 });
  await expect(bar).toHaveAttribute("value", "250");
  await report(null);
  await expect(bar).toBeHidden();
});

test("settings say when the last backup ran, and how to keep backups going", async ({ chat, page, server }) => {
  await chat.goto("/settings");
  const lastBackup = page.getByRole("region", { name: "Last backup" });
  await expect(lastBackup).toContainText(/Last full check on .*rejoin service install/);
  const saved = lastBackup.getByRole("paragraph").filter({ hasText: "Last saved" }).locator("time");
  const savedAt = async () => Date.parse(await saved.getAttribute("datetime"));
  const before = Date.now();
  writeSession(server, "shop", "One more");
  await expect.poll(savedAt).toBeGreaterThanOrEqual(before);

  await server.stop("SIGTERM");
  server.env.REJOIN_SERVICE = "systemd";
  await server.start();
  await expect(lastBackup).not.toContainText("rejoin service install");
  expect(await savedAt()).toBeGreaterThanOrEqual(before);
});
