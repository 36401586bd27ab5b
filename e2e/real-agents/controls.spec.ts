import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "@rejoin/testing";
import { picker, suggestions } from "../controls.ts";
import { expect } from "../fixtures.ts";
import { answer, makeWorkspace, said, startChat, test } from "./rig.ts";

const ESCALATED = { sandbox_permissions: "require_escalated", justification: "For a test." };
const QUESTION = {
  question: "Which database?",
  header: "Database",
  options: ["PostgreSQL", "SQLite"].map((label) => ({ label, description: label })),
};
const AGENTS = {
  claude: {
    model: "sonnet",
    effort: ["Effort", "low"],
    inBackground: (command) => ({ name: "Bash", args: { command, run_in_background: true } }),
    question: { name: "AskUserQuestion", args: { questions: [{ ...QUESTION, multiSelect: false }] } },
  },
  codex: {
    model: "gpt-5.5",
    effort: ["Reasoning effort", "low"],
    inBackground: (cmd) => ({ name: "exec_command", args: { cmd, yield_time_ms: 300, ...ESCALATED } }),
    question: { name: "request_user_input", args: { questions: [{ ...QUESTION, id: "db" }] } },
    asksIn: { collaboration_mode: "plan" },
  },
};

const SERVER = `node -e "net.createServer().listen(0, () => fs.mkdirSync(process.argv[1]))" listening`;
const lasting = (name, program = "tail -f /dev/null") => `sh -c 'echo $$ > ${name}.pid; exec ${program}'`;
const allow = (page) => page.getByRole("button", { name: /^Yes(, proceed)?$/ }).click();

async function pidOf(workspace, name) {
  const file = join(workspace, `${name}.pid`);
  await expect.poll(() => existsSync(file) && readFileSync(file, "utf8").endsWith("\n")).toBe(true);
  return Number(readFileSync(file, "utf8"));
}

for (const [agent, { model, effort, inBackground, question, asksIn }] of Object.entries(AGENTS)) {
  test.describe(agent, () => {
    test.skip(agent === "claude" && !process.env.REJOIN_TEST_ISOLATED, "Claude Code runs only with no network.");

    test("has the chosen model and effort from its first prompt, and after a restart", async ({
      chat,
      page,
      server,
      provider,
    }) => {
      await chat.goto("/?fresh=true");
      await picker(page, "Agent").selectOption(agent);
      await page.getByLabel("Folder").fill(makeWorkspace(server));
      await chat.button("Choose a model or mode").click();
      await picker(page, "Model").selectOption(model);
      await chat.composer.fill("/comp");
      await expect(suggestions(page).first()).toContainText("/compact");
      await chat.send("One");
      await chat.button("Trust this folder").click();
      expect(JSON.parse(await answer(chat, provider, "First")).model).toContain(model);

      await picker(page, effort[0]).selectOption(effort[1]);
      const id = page.url().split("/").at(-1);
      await expect
        .poll(async () => (await server.request("POST", `/conversations/${id}/session/release`, {})).status)
        .toBe(200);
      await chat.send("Two");
      const body = await answer(chat, provider, "Second");
      expect([JSON.parse(body).model, body]).toEqual([
        expect.stringContaining(model),
        expect.stringContaining(`"effort":"${effort[1]}"`),
      ]);
      await expect(page.getByText(/^The context is \d+% full/)).toBeVisible();
      const [first, second] = (await server.api("GET", `/conversations/${id}/turns`)).turns;
      expect([second.model, second.cost]).toEqual([
        expect.any(String),
        first.cost && { ...first.cost, amount: 2 * first.cost.amount },
      ]);
    });

    test("is steered in mid-turn, once, and its transcript repeats none of it", async ({
      chat,
      page,
      server,
      provider,
    }) => {
      const { id } = await startChat({ chat, page, server }, agent, "Hello");
      await answer(chat, provider, "Hi");
      await chat.send("Paint it");
      const call = (await provider.calls.take()).say("In red");
      await expect(chat.transcript).toContainText("In red");
      await chat.composer.fill("Make it blue");
      await chat.button("Send now").click();
      await expect(chat.transcript).toContainText("Sent into the running turn");
      call.finish();
      expect((await answer(chat, provider, "Blue it is")).match(/Make it blue/g)).toHaveLength(1);
      await chat.send("Thanks");
      await answer(chat, provider, "Welcome");
      expect(await said(server, id)).toEqual([
        "Hello",
        "Hi",
        "Paint it",
        "In red",
        "Make it blue",
        "Blue it is",
        "Thanks",
        "Welcome",
      ]);
    });

    test("gets a steer that a Stop came before", async ({ chat, page, server, provider }) => {
      const { workspace } = await startChat({ chat, page, server }, agent, "Paint it");
      (await provider.calls.take()).finish(lasting("painter"));
      await allow(page);
      await pidOf(workspace, "painter");
      await chat.composer.fill("Make it green");
      await chat.button("Send now").click();
      await expect(chat.transcript).toContainText("Sent into the running turn");
      await chat.button("Stop").click();
      // One that is sent behind a turn which is then stopped is put on hold.
      await expect(chat.button("Stop")).toBeHidden();
      await chat.send("Do as I said");
      expect(await answer(chat, provider, "Green it is")).toContain("Make it green");
    });

    test("has its question answered", async ({ chat, page, server, provider }) => {
      await chat.open(await server.create({ agent, workspace: makeWorkspace(server), options: asksIn }));
      await chat.send("Set it up");
      (await provider.calls.take()).finish(question);
      await page.getByRole("radio", { name: "SQLite" }).check();
      await page.getByRole("textbox", { name: /Other|note/ }).fill("kept in memory");
      await chat.button("Answer").click();
      expect(await answer(chat, provider, "Noted")).toMatch(/SQLite.{0,200}kept in memory/);
    });

    test("is stopped with its command, and stays with its dev server", async ({ chat, page, server, provider }) => {
      const { id, workspace } = await startChat({ chat, page, server }, agent, "Serve it, and test it");
      (await provider.calls.take()).finish(inBackground(lasting("server")));
      await allow(page);
      (await provider.calls.take()).finish(lasting("tests"));
      await allow(page);
      const pids = [await pidOf(workspace, "server"), await pidOf(workspace, "tests")];
      await chat.button("Stop").click();
      const processOf = async () => (await server.api("GET", `/conversations/${id}/session`)).process;
      await expect.poll(processOf).toBe("background");
      expect(pids.map(isRunning)).toEqual([true, false]);

      await chat.send("Leave the tests");
      await answer(chat, provider, "Left");
      expect(isRunning(pids[0])).toBe(true);
    });

    test("is idle after a command that has ended", async ({ chat, page, server, provider }) => {
      const { id } = await startChat({ chat, page, server }, agent, "Make it");
      (await provider.calls.take()).finish("touch made");
      await allow(page);
      await answer(chat, provider, "Made");
      expect((await server.api("GET", `/conversations/${id}/session`)).process).toBe("idle");
    });
  });
}

test("Stop spares a server that Codex has just started, and ends a command that it has gone back to wait for", async ({
  chat,
  page,
  server,
  provider,
}) => {
  const { id, workspace } = await startChat({ chat, page, server }, "codex", "Serve it");
  const start = async (name, program) => {
    (await provider.calls.take()).finish(AGENTS.codex.inBackground(lasting(name, program)));
    await allow(page);
    return { pid: await pidOf(workspace, name), call: await provider.calls.take() };
  };
  const stopAfter = async (text) => {
    await expect(chat.transcript).toContainText(text);
    await chat.button("Stop").click();
    await expect.poll(async () => (await server.api("GET", `/conversations/${id}/session`)).process).toBe("background");
  };
  const served = await start("server", SERVER);
  await expect.poll(() => existsSync(join(workspace, "listening"))).toBe(true);
  served.call.say("It is up");
  await stopAfter("It is up");

  await chat.send("Test it");
  const { pid, call } = await start("tests");
  const args = {
    session_id: Number([...call.body.matchAll(/session ID (\d+)/g)].at(-1)[1]),
    chars: "",
    yield_time_ms: 5000,
  };
  call.say("Still running").finish({ name: "write_stdin", args });
  (await provider.calls.take()).say("And still").finish({ name: "write_stdin", args });
  await stopAfter("And still");
  expect([served.pid, pid].map(isRunning)).toEqual([true, false]);
});

test("Claude Code's own turn after a background command is stored once, with its permission", async ({
  chat,
  page,
  server,
  provider,
}) => {
  test.skip(!process.env.REJOIN_TEST_ISOLATED, "Claude Code runs only with no network.");
  const { id, workspace } = await startChat({ chat, page, server }, "claude", "Build it");
  (await provider.calls.take()).finish(AGENTS.claude.inBackground(lasting("build")));
  await allow(page);
  await answer(chat, provider, "Started");
  process.kill(await pidOf(workspace, "build"));
  (await provider.calls.take()).say("The build failed").finish("touch cleaned");
  await expect(chat.transcript).toContainText("The agent went on by itself");
  await allow(page);
  await answer(chat, provider, "Cleaned");
  await chat.send("Thanks");
  await answer(chat, provider, "Welcome");
  expect(await said(server, id)).toEqual(["Build it", "Started", "The build failed", "Cleaned", "Thanks", "Welcome"]);
  const { turns } = await server.api("GET", `/conversations/${id}/turns`);
  expect(turns.map(({ status, unprompted }) => [status, unprompted])).toEqual(
    [false, true, false].map((is) => ["completed", is]),
  );
});

test("Claude Code's plan is approved, and it does not plan again after a restart", async ({
  chat,
  page,
  server,
  provider,
}) => {
  test.skip(!process.env.REJOIN_TEST_ISOLATED, "Claude Code runs only with no network.");
  const id = await server.create({ agent: "claude", workspace: makeWorkspace(server), options: { mode: "plan" } });
  await chat.open(id);
  await chat.send("Plan it");
  (await provider.calls.take()).finish({ name: "ExitPlanMode", args: { plan: "## Steps\n1. Rename" } });
  await expect(chat.transcript.getByRole("heading", { name: "Steps" })).toBeVisible();
  await chat.button("Yes, manually approve edits").click();
  await answer(chat, provider, "Renamed");
  await server.api("POST", `/conversations/${id}/session/release`, {});
  await chat.send("More");
  await answer(chat, provider, "Done");
  await expect(picker(page, "Mode")).toHaveValue("default");
});

for (const [agent, options, sign] of [
  ["gemini", { model: "gemini-2.5-pro", mode: "yolo" }, /YOLO/],
  ["opencode", { mode: "plan" }, /Plan Mode/i],
]) {
  test(`${agent} takes its options, is interrupted for a steer, and stays`, async ({ chat, server, provider }) => {
    const id = await server.create({ agent, workspace: makeWorkspace(server), options });
    await chat.open(id);
    await chat.send("Paint it");
    const call = (await provider.calls.take()).say("In red");
    expect(call.body).toMatch(sign);
    await expect(chat.transcript).toContainText("In red");
    await chat.composer.fill("Make it blue");
    await chat.button("Send now").click();
    expect(await answer(chat, provider, "Blue it is")).toContain("Make it blue");
    await expect(chat.transcript).toContainText("Stopped for the next prompt.");
    expect(await said(server, id)).toEqual(["Paint it", "In red", "Make it blue", "Blue it is"]);
    expect((await server.api("GET", `/conversations/${id}/turns`)).turns[1].model).toBe(
      options.model ?? "mock/mock-model",
    );
  });
}
