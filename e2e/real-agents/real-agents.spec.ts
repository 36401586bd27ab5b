import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { AGENTS_BIN, codexPatch, isRunning, writeTo } from "@rejoin/testing";
import { expect } from "../fixtures.ts";
import { answer, followOwnRoots, makeWorkspace, said, startChat, test } from "./rig.ts";

const AGENTS = { codex: "Codex", gemini: "Gemini CLI", claude: "Claude Code", opencode: "opencode" };
const ALLOW = /^(Allow|Allow once|Yes|Yes, proceed)$/;
const REJECT = /^(Reject$|No$|No, )/;
const HUNDRED_LINES = Array.from({ length: 100 }, (_, index) => `line ${index + 1}\n`).join("");

for (const [agent, label] of Object.entries(AGENTS)) {
  const writing = (path, line) =>
    agent === "opencode" ? { name: "write", args: { filePath: path, content: `${line}\n` } } : { path, line };

  test.describe(label, () => {
    test.skip(agent === "claude" && !process.env.REJOIN_TEST_ISOLATED, "It is run only where it can reach no network.");

    test("prompt, permission across a reload, Stop, a power cut and Continue", async ({
      chat,
      page,
      server,
      provider,
    }) => {
      await followOwnRoots(server);
      const { id, workspace } = await startChat({ chat, page, server }, agent, "The word is heron.");
      (await provider.calls.take()).say("I will write it down.").finish("echo heron | tee word.txt");
      const allow = page.getByRole("button", { name: ALLOW });
      await expect(allow).toBeVisible();
      await page.reload();
      expect(existsSync(join(workspace, "word.txt"))).toBe(false);
      await allow.click();
      await answer(chat, provider, "It is written.");
      expect(readFileSync(join(workspace, "word.txt"), "utf8")).toBe("heron\n");
      expect(JSON.stringify((await server.messages(id)).find(({ kind }) => kind === "tool"))).toMatch(/"heron(\\n)?"/);

      await chat.send("Take your time.");
      (await provider.calls.take()).finish("sh -c 'echo $$ > pid; exec sleep 600'");
      await allow.click();
      const pid = () => existsSync(join(workspace, "pid")) && Number(readFileSync(join(workspace, "pid"), "utf8"));
      await expect.poll(pid).toBeTruthy();
      await chat.button("Stop").click();
      await expect(chat.transcript.getByText("Stopped.")).toBeVisible();
      await expect.poll(() => isRunning(pid())).toBe(false);

      await chat.send("Now count.");
      const cutOff = (await provider.calls.take(({ body }) => body.includes("Now count."))).say("Eins, zwei");
      await expect(chat.transcript.getByText("Eins, zwei")).toBeVisible();
      await server.crash();
      // The agent does not go on alone.
      await cutOff.closed;
      await server.start();
      await chat.button("Continue").click();
      const request = await answer(chat, provider, "drei.");
      for (const earlier of ["The word is heron.", "It is written.", "Eins, zwei"]) expect(request).toContain(earlier);

      await server.api("POST", `/conversations/${id}/session/release`);
      await server.command(["import"]);
      const prompts = ["The word is heron.", "I will write it down.", "It is written.", "Take your time."];
      expect(await said(server, id)).toEqual([...prompts, "Now count.", "Eins, zwei", "drei."]);
      const { conversations } = await server.api("GET", `/conversations?project=${encodeURIComponent(workspace)}`);
      expect(conversations.map((one) => one.id)).toEqual([id]);
    });

    test("an edit is shown as a diff, and a rejected one as only proposed", async ({
      chat,
      page,
      server,
      provider,
    }) => {
      const { workspace } = await startChat({ chat, page, server }, agent, "Write it down.");
      (await provider.calls.take()).finish(writing(join(workspace, "kept.txt"), "heron"));
      await page.getByRole("button", { name: ALLOW }).click();
      await answer(chat, provider, "It is written.");
      await chat.transcript.getByText(/^(Created|Wrote) .*kept\.txt$/).click();
      await expect(chat.transcript.getByText("+heron")).toBeVisible();

      await chat.send("And another.");
      (await provider.calls.take()).finish(writing(join(workspace, "unwanted.txt"), "stork"));
      await page.getByRole("button", { name: REJECT }).click();
      // Codex and opencode end their turns there, and the others tell the model.
      if (agent === "claude" || agent === "gemini") await answer(chat, provider, "As you wish.");
      await expect(chat.button("Stop")).toBeHidden();
      if (agent === "codex") await expect(chat.transcript.getByText("Codex stopped before it finished.")).toBeVisible();
      await chat.transcript.getByRole("button", { name: /^Proposed changes to 1 file/ }).click();
      await expect(chat.transcript.getByText(/^Proposed for .*unwanted\.txt$/)).toBeVisible();
      expect(existsSync(join(workspace, "unwanted.txt"))).toBe(false);
    });

    test("an edit in the middle of a file has its true line, and a Write shows what it overwrites", async ({
      chat,
      page,
      server,
      provider,
    }) => {
      const files = { "long.txt": HUNDRED_LINES, "old.txt": "egret\n" };
      const { workspace } = await startChat({ chat, page, server }, agent, "Edit it.", files);
      const [long, old] = Object.keys(files).map((name) => join(workspace, name));
      const replacement = { file_path: long, old_string: "line 50", new_string: "fifty" };
      const edits = {
        codex: codexPatch("*** Update File: long.txt\n@@\n line 49\n-line 50\n+fifty"),
        gemini: { name: "replace", args: { ...replacement, instruction: "Spell it out." } },
        claude: { name: "Edit", args: replacement },
        opencode: { name: "edit", args: { filePath: long, oldString: "line 50", newString: "fifty" } },
      };
      for (const file_path of agent === "claude" ? [long, old] : []) {
        (await provider.calls.take()).finish({ name: "Read", args: { file_path } });
      }
      (await provider.calls.take()).finish(edits[agent]);
      await page.getByRole("button", { name: ALLOW }).click();
      if (agent === "claude") await chat.button("Read 2 files, edited 1 file").click();
      await chat.transcript.getByText(/^Edited .*long\.txt$/).click();
      await expect(chat.transcript.locator("pre > span")).toContainText(["50 -line 50", "50 +fifty"]);

      (await provider.calls.take()).finish(writing(old, "heron"));
      await expect(chat.transcript.getByText("-egret")).toBeVisible();
    });

    test("a provider that fails, or breaks off, fails the turn", async ({ chat, page, server, provider }) => {
      const { id } = await startChat({ chat, page, server }, agent, "Go on.");
      async function failureAfter(answerCall) {
        const first = await provider.calls.take();
        // Each agent tries again a few times first.
        provider.answerAll = answerCall;
        answerCall(first);
        const turn = async () => (await server.turns(id)).at(-1);
        await expect.poll(async () => (await turn()).status, { timeout: 200_000 }).not.toBe("running");
        expect((await turn()).status).toBe("failed");
        await expect(chat.transcript.getByText((await turn()).error)).toHaveCount(1);
        provider.answerAll = null;
      }
      // Gemini CLI and opencode go on retrying a 500 for many minutes.
      await failureAfter((call) => call.refuse(agent === "gemini" || agent === "opencode" ? 400 : 500, "Out of order"));
      expect(await said(server, id)).toEqual(["Go on."]);
      // It asks again, without end, after a stream that just stops.
      if (agent === "opencode") return;
      await chat.button("Retry").click();
      await failureAfter((call) => call.say("Half a sen").hangUp());
      await expect(chat.button("Continue")).toBeVisible();
    });
  });
}

test("a conversation begun by Codex in a terminal is continued, once the terminal is done", async ({
  chat,
  page,
  server,
  provider,
}) => {
  await followOwnRoots(server);
  const cwd = makeWorkspace(server);
  const args = ["exec", "--skip-git-repo-check", "The word is stork."];
  const terminal = promisify(execFile)(join(AGENTS_BIN, "codex"), args, { cwd, env: server.env });
  terminal.child.stdin.end();
  const call = await provider.calls.take();
  const list = async () => (await server.api("GET", `/conversations?project=${encodeURIComponent(cwd)}`)).conversations;
  await expect.poll(list).toHaveLength(1);
  const [{ id }] = await list();
  await chat.open(id);
  await chat.button("Continue here").click();
  await expect(page.getByText("seems to be open in a terminal").first()).toBeVisible();

  // Once its last line is old, only Codex itself can say that it is in use.
  const untilUnobstructed = () =>
    expect.poll(async () => (await server.api("GET", `/conversations/${id}/session`)).obstacle).toBeNull();
  await untilUnobstructed();
  await chat.send("Which word?");
  await chat.button("Trust this folder").click();
  await expect(page.getByText("Codex says that it is in use").first()).toBeVisible();

  call.say("Stork it is.").finish();
  await terminal;
  await expect(chat.transcript.getByText("Stork it is.")).toBeVisible();
  await untilUnobstructed();
  await chat.button("Retry").click();
  const request = await answer(chat, provider, "It was stork.");
  for (const earlier of ["The word is stork.", "Stork it is.", "Which word?"]) expect(request).toContain(earlier);
});

test("Codex asks before it writes, and its deletion and its rename are called so", async ({
  chat,
  page,
  server,
  provider,
}) => {
  const files = { "gone.txt": "heron\n", "before.txt": "one\ntwo\n" };
  const { workspace } = await startChat({ chat, page, server }, "codex", "Tidy up.", files);
  const changes = "*** Delete File: gone.txt\n*** Update File: before.txt\n*** Move to: after.txt\n@@\n-one\n+uno";
  // With no request to leave the sandbox, which is what the adapter's own mode lets through.
  (await provider.calls.take()).finish({ name: "exec_command", args: { cmd: codexPatch(changes) } });
  await expect(page.getByRole("button", { name: ALLOW })).toBeVisible();
  expect(readdirSync(workspace).sort()).toEqual(["before.txt", "gone.txt"]);
  await page.getByRole("button", { name: ALLOW }).click();
  await answer(chat, provider, "It is tidy.");
  expect(readdirSync(workspace)).toEqual(["after.txt"]);
  await chat.button("Edited 2 files").click();
  await expect(chat.transcript.getByText(/^Deleted .*gone\.txt$/)).toBeVisible();
  await expect(chat.transcript.getByText(/^Renamed .*before\.txt to .*after\.txt$/)).toBeVisible();
});

test("Gemini CLI reads a trusted folder's GEMINI.md", async ({ chat, page, server, provider }) => {
  await startChat({ chat, page, server }, "gemini", "Hello.", { "GEMINI.md": "The word is avocet." });
  expect(await answer(chat, provider, "Hello there.")).toContain("The word is avocet.");
});

test("Claude Code runs no hook before its folder is trusted, and is resumed in its worktree", async ({
  chat,
  page,
  server,
  provider,
}) => {
  test.skip(!process.env.REJOIN_TEST_ISOLATED, "It is run only where it can reach no network.");
  await followOwnRoots(server);
  const workspace = makeWorkspace(server);
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${workspace}/hooked` }] }] };
  writeTo(join(workspace, ".claude/settings.json"), JSON.stringify({ hooks }));
  const commit = "git init -q && git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m First";
  await promisify(execFile)("/bin/sh", ["-c", commit], { cwd: workspace, env: server.env });
  await chat.goto("/?fresh=true");
  await page.getByRole("combobox", { name: "Agent" }).selectOption("claude");
  await page.getByLabel("Folder").fill(workspace);
  await chat.send("Work apart.");
  await expect(chat.button("Trust this folder")).toBeVisible();
  expect(existsSync(join(workspace, "hooked"))).toBe(false);
  await chat.button("Trust this folder").click();
  (await provider.calls.take()).finish({ name: "EnterWorktree", args: { name: "apart" } });
  await answer(chat, provider, "I have moved.");
  expect(existsSync(join(workspace, "hooked"))).toBe(true);

  const id = new URL(page.url()).pathname.slice("/c/".length);
  await server.api("POST", `/conversations/${id}/session/release`);
  await chat.send("Leave a mark.");
  (await provider.calls.take()).finish("touch mark");
  await page.getByRole("button", { name: ALLOW }).click();
  await answer(chat, provider, "It is there.");
  const worktree = join(workspace, ".claude/worktrees/apart");
  expect(existsSync(join(worktree, "mark"))).toBe(true);
  await server.command(["import"]);
  expect((await server.api("GET", `/transcripts/${id}`)).resumeCommand).toContain(`cd ${worktree} `);
});
