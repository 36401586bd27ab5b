import { appendFileSync, existsSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, MockAgent, TestServer, writeProgram, writeTo } from "@rejoin/testing";
import { ChatPage } from "./chat-page.ts";
import { browserTest, expect } from "./fixtures.ts";

/** The server's PATH has a mock of Claude's adapter, a Codex with no adapter, and no other agent. */
const test = browserTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async agent({}, use) {
    const agent = await MockAgent.start();
    await use(agent);
    agent.close();
  },
  async server({ agent }, use) {
    const server = await TestServer.start((home) => {
      const bin = join(home, "bin");
      agent.installAs(bin, "claude-agent-acp");
      writeProgram(bin, "codex", "exit 1");
      writeProgram(bin, "git", `PATH="${process.env.PATH}" exec git "$@"`);
      writeProgram(bin, "npm", "/bin/mkdir -p node_modules/.bin; : > node_modules/.bin/codex-acp");
      return { PATH: bin };
    });
    await use(server);
    await server.destroy();
  },
});

test("a permission request waits through a reload and on a second device, and expires with the server", async ({
  chat,
  page,
  server,
  agent,
}) => {
  await chat.goto("/");
  await page.getByRole("combobox", { name: "Agent" }).selectOption("claude");
  await expect(page.getByLabel("Folder")).toHaveValue(realpathSync(server.home));
  await page.getByLabel("Folder").fill("bin");
  await chat.send("Tidy up");
  const prompt = await agent.prompts.take();
  expect(prompt.process.cwd).toBe(join(realpathSync(server.home), "bin"));
  const content = [{ type: "diff", path: "/app/a.ts", oldText: "1", newText: "2" }];
  const outcome = prompt.ask({ toolCallId: "c1", title: "Edit <b>a.ts</b>", content });
  await expect(chat.transcript.getByText("Proposed for app/a.ts")).toBeVisible();

  await page.reload();
  const other = new ChatPage(await page.context().newPage(), chat.network);
  await other.page.goto(page.url());
  await expect(chat.button("Allow")).toBeVisible();
  await other.button("Allow").click();
  expect(await outcome).toEqual({ outcome: "selected", optionId: "yes" });
  await expect(chat.button("Reject")).toBeHidden();
  prompt.update({ sessionUpdate: "tool_call_update", toolCallId: "c1", status: "completed" });
  await expect(chat.transcript.getByText("Edited app/a.ts")).toBeVisible();

  prompt.ask({ toolCallId: "c2", title: "git push" }).catch(() => {});
  await expect(chat.button("Reject")).toBeVisible();
  await server.stop("SIGKILL");
  await server.start();
  await expect(chat.transcript.getByText("Expired")).toBeVisible();
  await expect(chat.transcript.getByText("unfinished")).toBeVisible();
  await expect(chat.button("Reject")).toBeHidden();
  await expect(chat.button("Continue")).toBeVisible();
});

test("an import that its agent has deleted is restored and continued", async ({ chat, page, server, agent }) => {
  const lines = new ClaudeLines({ cwd: server.home });
  const file = writeTo(join(server.home, ".claude/projects/-app", `${lines.id}.jsonl`), "");
  appendFileSync(file, lines.chat("From the desk", "Noted"));
  await server.command(["import"]);
  rmSync(file);
  await chat.open((await server.api("GET", `/transcripts/${lines.id}`)).conversationId);

  await chat.button("Continue here").click();
  await expect(page.getByText("Claude Code no longer has this conversation.")).toBeVisible();
  await chat.button("Restore and continue").click();
  await expect(chat.button("Restore and continue")).toBeHidden();
  expect(existsSync(file)).toBe(true);

  await chat.send("From the phone");
  const prompt = await agent.prompts.take();
  expect(prompt.sessionId).toBe(lines.id);
  prompt.say("Welcome back").finish();
  await expect(chat.messages).toContainText(["From the desk", "Noted", "From the phone", "Welcome back"]);

  await page.getByRole("button", { name: /^Claude Code in/ }).click();
  await chat.button("Shut down").click();
  await expect(page.getByText("The agent is not running.")).toBeVisible();
});

test("an agent that is not ready says what to do, and a custom one can be added", async ({ chat, page, agent }) => {
  await chat.goto("/");
  const picker = page.getByRole("combobox", { name: "Agent" });
  await chat.composer.fill("Hello");
  await picker.selectOption("gemini");
  await expect(page.getByText("npm install -g @google/gemini-cli")).toBeVisible();
  await expect(chat.button("Send")).toBeDisabled();
  await picker.selectOption("codex");
  await chat.button("Install the adapter").click();
  await expect(chat.button("Send")).toBeEnabled();

  await chat.goto("/settings");
  await page.getByLabel("Agent's name").fill("My agent");
  await page.getByLabel("Agent's command").fill(agent.command);
  await chat.button("Add agent").click();
  await expect(page.getByRole("listitem").filter({ hasText: "My agent" })).toBeVisible();
  await chat.goto("/");
  await picker.selectOption({ label: "My agent" });
  await chat.button("Send").click();
  expect((await agent.prompts.take()).text).toBe("Hello");
});
