import { appendFileSync, existsSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, TestServer, writeProgram, writeTo } from "@rejoin/testing";
import { ChatPage } from "./chat-page.ts";
import { expect } from "./fixtures.ts";
import { test as withMachines } from "./machines.ts";

/** The server's PATH has a mock of Claude's adapter, a Codex with no adapter, and no other agent. */
const test = withMachines.extend({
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

test("a permission request waits through a reload and on a second device, and expires with its machine", async ({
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
  await expect(chat.transcript.getByText(/^Do you trust .*bin\?$/)).toBeVisible();
  expect(agent.processes).toEqual([]);
  await chat.button("Trust this folder").click();
  const prompt = await agent.prompts.take();
  expect(prompt.process.cwd).toBe(join(realpathSync(server.home), "bin"));
  const content = [{ type: "diff", path: "/app/a.ts", oldText: "1", newText: "2" }];
  const outcome = prompt.ask({ toolCallId: "c1", title: "Edit <b>a.ts</b>", kind: "edit", content });
  await expect(chat.transcript.getByText("Proposed for app/a.ts")).toBeVisible();

  await page.reload();
  const other = new ChatPage(await page.context().newPage(), chat.network);
  await other.page.goto(page.url());
  await page.route("**/permissions/**", (route) => outcome.then(() => route.continue()));
  await chat.button("Reject").click();
  await other.button("Allow").click();
  expect(await outcome).toEqual({ outcome: "selected", optionId: "yes" });
  await expect(chat.transcript.getByText("Your “Reject” was not used")).toBeVisible();
  await expect(chat.button("Reject")).toBeHidden();
  prompt.update({ sessionUpdate: "tool_call_update", toolCallId: "c1", status: "completed" });
  await expect(chat.transcript.getByText("Edited app/a.ts")).toBeVisible();

  prompt.ask({ toolCallId: "c2", title: "git push" }).catch(() => {});
  await expect(chat.button("Reject")).toBeVisible();
  await server.crash();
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
  await expect.poll(() => existsSync(file)).toBe(true);
  await expect(chat.button("Restore and continue")).toBeHidden();

  await chat.send("From the phone");
  await chat.button("Trust this folder").click();
  const prompt = await agent.prompts.take();
  expect(prompt.sessionId).toBe(lines.id);
  prompt.say("Welcome back").finish();
  await expect(chat.messages).toContainText(["From the desk", "Noted", "From the phone", "Welcome back"]);

  // The file goes while the agent is idle, and a stub then takes its place, as when Claude Code quits.
  await expect(chat.button("Stop")).toBeHidden();
  rmSync(file);
  await chat.send("Still there?");
  await expect(chat.button("Retry")).toBeVisible();
  writeFileSync(file, '{"type":"mode"}\n');
  await page.reload();
  await expect(page.getByText("Rejoin has a backup.")).toHaveText([/has lost this conversation's history/]);
  await chat.button("Restore and continue").click();
  const retried = await agent.prompts.take();
  expect(retried.text).toBe("Still there?");
  retried.say("Yes").finish();

  await page.getByRole("button", { name: /^Claude Code in/ }).click();
  await chat.button("Shut down").click();
  await expect(page.getByText("The agent is not running.")).toBeVisible();
});

test("an agent that is not ready says what to do, and a custom one can be added", async ({
  chat,
  page,
  server,
  agent,
}) => {
  await chat.goto("/");
  const picker = page.getByRole("combobox", { name: "Agent" });
  await chat.composer.fill("Hello");
  await picker.selectOption("gemini");
  await expect(page.getByText("npm install -g @google/gemini-cli")).toBeVisible();
  await expect(chat.button("Send")).toBeDisabled();
  const gemini = join(server.home, "bin/gemini");
  writeFileSync(gemini, "", { mode: 0o755 });
  await chat.button("Check again").click();
  await expect(chat.button("Send")).toBeEnabled();
  rmSync(gemini);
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
  await chat.button("Trust this folder").click();
  expect((await agent.prompts.take()).text).toBe("Hello");
});

test("a prompt that waits behind a long turn is shown after a reload, and so is a very long diff", async ({
  chat,
  page,
  server,
  agent,
}) => {
  await chat.open(await server.create({ agent: "claude" }));
  await chat.send("Read it all");
  const long = await agent.prompts.take();
  await chat.send("Now write it");
  await expect(chat.queue).toContainText("Now write it");
  for (let n = 0; n < 120; n++) {
    long.update({ sessionUpdate: "tool_call", toolCallId: `c${n}`, title: `Step ${n}`, status: "completed" });
  }
  await expect(chat.button("Used 120 tools")).toBeVisible();
  await page.reload();
  await expect(chat.queue).toContainText("Now write it");
  await expect(chat.transcript.getByText("Still waiting")).toBeVisible();

  long.finish();
  const newText = Array.from({ length: 5000 }, (_, n) => `line ${n + 1}\n`).join("");
  const content = [{ type: "diff", path: "/app/big.txt", newText }];
  const call = {
    sessionUpdate: "tool_call",
    toolCallId: "w",
    title: "Write",
    kind: "edit",
    status: "completed",
    content,
  };
  (await agent.prompts.take()).update(call).finish();
  await expect(chat.transcript).toContainText(/Used 120 tools.*Now write it.*Created app\/big.txt/);
  await chat.transcript.getByText("Created app/big.txt").click();
  await expect(chat.transcript.locator("pre")).toContainText("line 5000");
});
