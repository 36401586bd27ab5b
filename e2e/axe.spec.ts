import { realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import {
  append,
  begin,
  ClaudeLines,
  MockAgent,
  numbered,
  put,
  reply,
  TestHost,
  TestServer,
  turn,
  writeTo,
} from "@rejoin/testing";
import { untilStored } from "./browser-storage.ts";
import { browserTest, deleteConversations, expect } from "./fixtures.ts";

const test = browserTest.extend({
  agent: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const agent = await MockAgent.start();
      await use(agent);
      agent.close();
    },
    { scope: "worker" },
  ],
  server: [
    async ({ agent }, use) => {
      const server = await TestServer.start((home) => {
        agent.installAs(join(home, "bin"), "claude-agent-acp");
        return { PATH: join(home, "bin"), SHELL: "/bin/sh" };
      });
      await use(server);
      await server.destroy("SIGTERM");
    },
    { scope: "worker" },
  ],
  /** Runs every rule that axe has on by default, on the whole page and its frames. */
  async audit({ page }, use) {
    const faults = [];
    // Reaching into a panel's frame takes a second tab for each scan, so the quicker way is used when there is none.
    const axe = () =>
      new AxeBuilder({ page }).options({ resultTypes: ["violations"] }).setLegacyMode(page.frames().length === 1);
    const scan = async (state, colorScheme, builder) => {
      await page.emulateMedia({ colorScheme });
      // Colours are judged as they end up, and not on their way there.
      await page.evaluate(async () => {
        await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
        for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
      });
      for (const { id, impact, nodes } of (await builder.analyze()).violations) {
        if (impact !== "serious" && impact !== "critical") continue;
        faults.push(
          ...nodes.map(
            ({ html, failureSummary }) => `${state}, ${colorScheme}: ${id} in ${html.slice(0, 200)} ${failureSummary}`,
          ),
        );
      }
    };
    /** Waits for something that shows that the state has been reached. */
    await use(async (state, sign) => {
      await expect(sign).toBeVisible();
      await scan(state, "light", axe());
      // The themes differ in nothing but colour.
      await scan(state, "dark", axe().withRules(["color-contrast", "link-in-text-block"]));
    });
    expect(faults).toEqual([]);
  },
});
test.describe.configure({ mode: "parallel", timeout: 240_000 });

const dialog = (page, name) => page.getByRole("dialog", { name });
const WIDE = "wide_".repeat(60);
const LONG = "A line\n".repeat(60);

test("signing in", async ({ page, server, audit }) => {
  const follow = async (path, body) =>
    page.goto(`${server.url}/sign-in${new URL((await server.api("POST", path, body)).url).hash}`);
  await page.goto(server.url);
  await audit("signed out", page.getByText("Sign in to Rejoin"));
  await page.goto(`${server.url}/sign-in#wrong`);
  await audit("a bad link", page.getByRole("main").getByRole("alert"));
  await deleteConversations(server);
  await follow("/sign-in-links");
  await audit("start", page.getByText("Try the scripted demo"));
  await follow("/invitations", { name: "Guest" });
  await audit("switching user", page.getByText("Switch user?"));
  await page.getByRole("button", { name: "Switch" }).click();
  await expect(page.getByText("Try the scripted demo")).toBeVisible();
  await page.goto(`${server.url}/c/unknown`);
  await audit("not here", page.getByText("This conversation is not here"));
});

test("every kind of message, live and offline", async ({ chat, page, server, audit }) => {
  const id = await server.create({ agent: "demo" });
  const typed = (kind, data, text = "") => reply(kind, text, { kind, data });
  const markdown = [
    "## Heading\n\n**Bold**, `code`, ~~struck~~, [a link](https://example.com) and a note[^1].\n\n> Quoted",
    `- [x] Done\n- Item\n\n| A | B |\n|-|-|\n| \`${WIDE}\` | 2 |\n\n[^1]: The note`,
    `\`\`\`js\n// why\nfunction f() { return { a: "${WIDE}", b: 1, c: Math.PI } }\n\`\`\`\n\n\`\`\`diff\n-a\n+b\n\`\`\``,
  ];
  await server.write(
    id,
    put("prompt", "A prompt"),
    reply("markdown", markdown.join("\n\n")),
    typed("image", { mediaType: "image/gif", base64: "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==" }),
    typed("plan", { entries: ["completed", "running", "pending"].map((state) => ({ text: "A step", state })) }),
    typed("permission", { title: LONG, options: [], state: "expired" }, LONG),
    typed("tool", { name: "grep", state: "failed", input: { pattern: "a" }, output: LONG }),
    reply("words", "Then $x^2$."),
    typed("diff", { path: "a.txt", oldText: "same\nold\n", newText: `same\n${WIDE}\n` }),
    reply("more", "```mermaid\ngraph LR\n A --> B\n```"),
    typed("context", { label: "Instructions" }, "Some text"),
    ...["reasoning", "notice", "command", "error", "compaction", "unknown"].map((kind) =>
      typed(kind, null, "Some text"),
    ),
    turn("stopped", "cancelled"),
    reply("half", "Half", { turnId: "stopped" }),
    begin("streaming"),
    append("streaming", "Still **going"),
  );
  // Tall enough for every row, since axe judges only what is rendered.
  await page.setViewportSize({ ...page.viewportSize(), height: 4000 });
  await chat.open(id);
  for (const kind of ["tool", "diff", "context", "reasoning", "compaction", "unknown"])
    await chat.message(kind).getByRole("button").click();
  await expect(chat.message("diff")).toContainText("-old");
  await chat.message("prompt").hover();
  await audit("messages", chat.message("markdown").locator(".hljs-keyword").first());

  await chat.goOffline();
  await chat.send("Typed offline");
  await audit("offline", page.getByText("Saved here."));
  await chat.button("Edit").click();
  await chat.comeBack();
  await audit("recovered", chat.receipt.locator("p"));
});

test("what needs you, where you left off, a saved copy and an upgrade", async ({
  chat,
  page,
  server,
  network,
  audit,
}) => {
  const id = await server.create({ agent: "demo" });
  const seq = await server.write(id, reply("seen", "Seen"));
  await server.api("PUT", `/conversations/${id}/read-mark`, { seq });
  await server.write(id, ...numbered(30), reply("new", "New"));
  for (const ops of [[turn("t", "running")], [turn("t", "failed")], [reply("a", "Unread")]])
    await server.write(await server.create(), ...ops);
  await chat.goto("/");
  await audit("home", page.getByRole("region", { name: "Finished since you looked" }));
  await chat.open(id);
  await audit("the way back", chat.button("Where you left off"));
  await chat.button("Where you left off").click();
  await audit("the line", page.getByRole("separator", { name: "You left off here" }));
  await audit("the list's marks", (await chat.list()).getByText("Needs you").first());

  await untilStored(page, "message 30");
  network.cut();
  await page.reload();
  await audit("a saved copy", page.getByText(/^Saved on this device/));
  await chat.composer.click();
  network.rewrite = (text, path) => (path === "/build.json" ? '{"build":"next"}' : text);
  await chat.comeBack();
  await audit("an upgrade", chat.button("Reload"));
});

test("a coding agent, its panels and its terminal", async ({ chat, page, agent, audit, isMobile }) => {
  await chat.goto("/");
  const picker = page.getByRole("combobox", { name: "Agent" });
  await picker.selectOption("gemini");
  await audit("an agent to install", page.getByText("npm install -g"));
  await picker.selectOption("claude");
  await audit("choosing a folder", page.getByLabel("Folder"));
  await chat.send("Tidy up");
  await audit("trusting a folder", chat.button("Trust this folder"));
  await chat.button("Trust this folder").click();
  const prompt = await agent.prompts.take();
  const outcome = prompt.ask({ toolCallId: "c", title: "git push" });
  await expect(chat.button("Allow")).toBeVisible();
  await chat.send("And then this");
  await audit("a permission and a queue", chat.queue);
  await chat.button("Withdraw").click();
  await chat.button("Allow").click();
  await outcome;
  prompt.say("Done").finish();
  await page.getByRole("button", { name: /^Claude Code in/ }).click();
  await audit("the session", dialog(page, "Claude Code"));
  await chat.button("Close").click();

  await chat.button("Panels").click();
  await audit("the panels' menu", chat.button("Usage"));
  await page.keyboard.press("Escape");
  await audit("prompt history", (await chat.openPanel("Prompt history")).getByText("Tidy up"));
  await audit("usage", (await chat.openPanel("Usage")).getByRole("table"));
  if (isMobile) await chat.button("Back to the chat").click();
  else for (const title of ["Usage", "Prompt history"]) await chat.button(`Close ${title}`).click();

  await chat.button("Terminal").click();
  await expect(page.locator(".xterm-rows")).toContainText(/[$#]/);
  await chat.button("Pane options").click();
  await audit("a terminal and its menu", chat.button("At the next start…"));
  await chat.button("At the next start…").click();
  await audit("pinning", chat.button("Turn on"));
  await chat.button("Cancel").click();
  await chat.button("Pane options").click();
  await chat.button("Close the pane").click();
  await audit("closing a pane", dialog(page, "Close this pane?"));
  await chat.button("Cancel").click();
  await chat.button("Split").click();
  await expect(page.getByRole("region", { name: "Split pane" }).locator(".xterm-rows")).toContainText(/[$#]/);
  chat.network.cut();
  await audit("a split with no link", page.getByText("Reconnecting.").last());
});

test("transcripts, the list, search and a conversation's dialogs", async ({ chat, page, server, audit }) => {
  const lines = new ClaudeLines({ cwd: realpathSync(server.home) });
  const file = writeTo(
    join(server.home, `.claude/projects/-app/${lines.id}.jsonl`),
    lines.chat("Feed the quokka", "Fed"),
  );
  await server.api("POST", "/invitations", { name: "Colleague" });
  await chat.goto("/");
  await audit("the offer to back up", chat.button("Back them up"));
  await chat.button("Back them up").click();
  await expect.poll(async () => (await server.api("GET", "/search?q=quokka")).hits).toHaveLength(1);
  rmSync(file);
  const list = await chat.list();
  await audit("the list", list.getByRole("link", { name: "Gone from disk 1" }));
  await list.getByRole("button", { name: "Search" }).click();
  const box = page.getByRole("combobox", { name: "Search" });
  await box.fill("nowhere");
  await audit("search with no result", page.getByText("Nothing matches."));
  await box.fill("quokka");
  await audit("search", page.locator("mark"));
  await page.locator("mark").click();
  await audit("a message that was sought", page.getByText("Gone from disk, and kept here."));

  await chat.button("Saved copies").click();
  await audit("backup", dialog(page, "Saved copies").getByText("Copy 1"));
  await dialog(page, "Saved copies").getByRole("button", { name: "Restore" }).click();
  await audit("restore", dialog(page, "Restore copy 1?"));
  await page.getByRole("dialog").getByRole("button", { name: "Restore" }).click();
  await audit("restored", dialog(page, "Restored"));
  await chat.button("Done").click();

  await chat.button("Conversation options").click();
  await audit("the menu", chat.button("Rename"));
  for (const action of ["Rename", "Share"]) {
    await chat.button(action).click();
    if (action === "Share") await expect(page.getByLabel("Colleague")).toBeVisible();
    await audit(action, dialog(page, `${action} conversation`));
    await page.keyboard.press("Escape");
    await chat.button("Conversation options").click();
  }
  await chat.button("Delete").click();
  await audit("undo", chat.button("Undo"));
  await chat.goto("/trash");
  await audit("the trash", chat.button("Empty the trash"));
  await page.getByRole("list", { name: "In the trash" }).getByRole("link").click();
  await audit("in the trash", page.getByText("This conversation is in the trash."));
  await chat.button("Delete for good").click();
  await audit("delete for good", dialog(page, "Delete for good?"));
  await page.keyboard.press("Escape");
  await chat.button("Restore").click();
  await expect(page.getByText("This conversation is in the trash.")).toBeHidden();
});

test("another machine", async ({ chat, page, server, agent, audit }) => {
  const laptop = await TestHost.add(server, "laptop", {
    env(home) {
      agent.installAs(join(home, "bin"), "claude-agent-acp");
      return { PATH: join(home, "bin"), SHELL: "/bin/sh" };
    },
  });
  try {
    await chat.goto("/");
    await page.getByRole("combobox", { name: "Agent" }).selectOption("claude");
    await page.getByRole("combobox", { name: "Machine" }).selectOption({ label: "laptop" });
    await audit("choosing a machine", chat.button("Browse"));
    await chat.button("Browse").click();
    await audit("browsing folders", chat.button("bin"));
    await chat.button("Use this folder").click();
    await chat.send("Tidy up");
    await chat.button("Trust this folder").click();
    (await agent.prompts.take()).say("Half");
    await expect(chat.transcript).toContainText("Half");
    await laptop.stop("SIGKILL");
    await audit("waiting for a machine", chat.transcript.getByText("Waiting for laptop"));

    await laptop.start();
    await chat.goto("/settings");
    await expect(chat.button("Continue all")).toBeVisible();
    await page.getByLabel("Machine's name").fill("desk");
    await chat.button("Add machine").click();
    await audit("pairing a machine, and the offer to continue", page.getByText("Waiting for desk"));
    await chat.button("Remove desk").click();
    await audit("removing a machine", dialog(page, "Remove desk?"));
  } finally {
    await laptop.destroy();
    await server.api("DELETE", `/hosts/${laptop.id}`);
  }
});

test("settings", async ({ chat, page, network, audit }) => {
  await page.setViewportSize({ ...page.viewportSize(), height: 4000 });
  const agents = network.hold(/GET \S+\/agents/);
  await chat.goto("/");
  await agents.answered;
  network.failing = /_next/;
  agents.release();
  await (await chat.list()).getByRole("link", { name: "Settings" }).click();
  await audit("a chunk that failed", chat.button("Try again"));
  network.restore();
  await chat.button("Try again").click();

  await page.getByLabel("Their name").fill("Visitor");
  await chat.button("Invite").click();
  await page.getByLabel("What it is for").fill("A script");
  await chat.button("Create").click();
  await page.getByLabel("Another folder").fill("relative");
  await chat.button("Add folder").click();
  for (const label of ["Invitation link", "New token"])
    await expect(page.getByLabel(label, { exact: true })).toBeVisible();
  await audit("every section", page.getByText("is not a folder's full path"));
  await chat.button("Pair a phone").click();
  await audit("pairing", dialog(page, "Pair a phone"));
  await chat.button("Done").click();
  await chat.button("Remove Visitor").click();
  await audit("removing a person", page.getByRole("dialog"));
});
