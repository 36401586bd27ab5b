import { spawn } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RequestError } from "@agentclientprotocol/sdk";
import { ClaudeLines, codexLines, endChild, jsonl, writeProgram, writeTo } from "@rejoin/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { RECENT_WRITE_MS } from "../../../packages/agents/src/coding/open-elsewhere.ts";
import { startCoding } from "./coding-rig.ts";

/** A session's file, written as Claude Code would at the rig's time. */
function transcriptOf(rig, sessionId, root = join(rig.home, ".claude")) {
  const lines = new ClaudeLines({ ...(sessionId && { sessionId }), cwd: rig.workspace });
  const path = writeTo(join(root, "projects/-app", `${lines.id}.jsonl`), "");
  const write = (prompt, answer, laterMs = 0) => {
    const at = { timestamp: new Date(rig.clock.now() + laterMs).toISOString() };
    const asked = lines.user(prompt, at);
    appendFileSync(path, jsonl(asked, lines.assistant(answer, {}, at)));
    return asked.uuid;
  };
  const inTerminal = (prompt, answer) => {
    rig.clock.advance(RECENT_WRITE_MS);
    write(prompt, answer);
    rig.clock.advance(RECENT_WRITE_MS);
  };
  return { id: lines.id, path, write, inTerminal };
}

async function startImported() {
  const rig = await startCoding();
  const file = transcriptOf(rig);
  file.inTerminal("From the desk", "Noted");
  await rig.import();
  return { rig, file, chat: rig.open((await rig.list())[0].id) };
}

async function exchangeOnRecord(chat, file, text, answer) {
  const prompt = await chat.prompt(text);
  file.write(prompt.text, answer);
  prompt.say(answer).finish();
  await chat.until("completed");
  return prompt;
}

async function startAnswered(variables) {
  const rig = await startCoding(variables);
  const chat = await rig.create();
  const { sessionId } = await chat.exchange("The word is heron", "Noted");
  const file = transcriptOf(rig, sessionId);
  file.write("The word is heron", "Noted");
  await rig.coding.release(chat.id);
  return { rig, chat, file };
}

describe("one conversation, with each message once", () => {
  test("when an import is continued here, then in a terminal, then here again", async () => {
    const { rig, file, chat } = await startImported();
    const first = await exchangeOnRecord(chat, file, "Again", "Here");
    expect([first.sessionId, first.process.heard]).toEqual([file.id, ["load", "prompt"]]);
    file.inTerminal("Again", "There");
    await rig.import();

    // The idle agent has not heard of the terminal's turn, so it is loaded afresh.
    expect((await exchangeOnRecord(chat, file, "Again", "Here")).process).not.toBe(first.process);
    await rig.import();
    expect(await chat.texts()).toEqual(["From the desk", "Noted", "Again", "Here", "Again", "There", "Again", "Here"]);
    expect([(await rig.list()).length, (await chat.turns()).length]).toEqual([1, 4]);
  });

  test("when the agent names its turn, though its lines are misdated and a terminal's follow at once", async () => {
    const { rig, file, chat } = await startImported();
    const prompt = await chat.prompt("Again");
    const uuid = file.write("Again", "Here", -3_600_000);
    prompt.update({ sessionUpdate: "cursor_update", cursorId: `before:${uuid}` });
    prompt.say("Here").finish();
    await chat.until("completed");
    file.write("At once", "There", 1);
    await rig.import();
    expect(await chat.texts()).toEqual(["From the desk", "Noted", "Again", "Here", "At once", "There"]);
  });

  test("when a conversation begun here is backed up, and it stays deleted once deleted", async () => {
    const { rig, chat, file } = await startAnswered();
    file.inTerminal("Later", "Yes");
    await rig.import();
    expect(await rig.list()).toMatchObject([{ id: chat.id, disk: "present", source: { sourceId: file.id } }]);
    expect(await chat.texts()).toEqual(["The word is heron", "Noted", "Later", "Yes"]);

    await rig.store.deleteConversation(chat.access);
    await rig.import();
    expect(await rig.list()).toEqual([]);
  });

  test("when the agent rewrites the file of a conversation that has been driven", async () => {
    const { rig, file, chat } = await startImported();
    await exchangeOnRecord(chat, file, "Again", "Here");
    writeFileSync(file.path, jsonl({ type: "mode" }) + readFileSync(file.path));
    file.inTerminal("After", "That");
    await rig.import();
    expect(await chat.texts()).toEqual(["From the desk", "Noted", "Again", "Here", "After", "That"]);
  });

  test("when a terminal writes just as a prompt from here is refused", async () => {
    const { rig, file, chat } = await startImported();
    file.write("Still here", "Yes");
    expect(await chat.refusal("Go")).toContain("open in a terminal");
    file.write("And again", "Still");
    await rig.import();
    expect((await chat.texts()).slice(2).sort()).toEqual(["And again", "Go", "Still", "Still here", "Yes"]);

    rig.clock.advance(RECENT_WRITE_MS);
    await chat.resume();
    expect((await rig.agent.prompts.take()).text).toBe("Go");
  });

  test("when a reverted Codex thread has two transcripts, only the later of which can be continued", async () => {
    const rig = await startCoding();
    rig.agent.installAs(rig.bin, "codex-acp");
    const [thread, rollout] = [crypto.randomUUID(), crypto.randomUUID()];
    for (const [year, name] of [thread, `${thread}_${rollout}`].entries()) {
      const said = { ...codexLines.said("user", "Hi"), timestamp: `201${year}-01-01T00:00:00.000Z` };
      const path = join(rig.home, ".codex/sessions", codexLines.nameOf(name));
      writeTo(path, jsonl(codexLines.meta(thread, { cwd: rig.workspace }), said));
      utimesSync(path, year + 1, year + 1);
    }
    await rig.import();
    const [later, earlier] = (await rig.list()).map(({ id }) => rig.open(id));
    expect(await earlier.refusal("Go")).toContain("later conversation");
    expect((await later.exchange("Go", "Gone")).sessionId).toBe(thread);
    expect(await earlier.refusal("Go")).toContain("later conversation");
  });
});

test("a quit in mid-turn backs up what the agent had written by then", async () => {
  const { rig, file, chat } = await startImported();
  file.write((await chat.prompt("Again")).text, "Half");
  await rig.quit();
  const { revisions } = await rig.store.transcripts.load(chat.id);
  expect(revisions).toMatchObject([{ size: readFileSync(file.path).length }]);
});

test("a command that would move the agent to another session is refused", async () => {
  const { rig, chat } = await startAnswered();
  expect(await chat.refusal("/clear")).toContain("Start a new conversation");
  expect(rig.agent.processes).toHaveLength(1);
  expect((await chat.prompt("/clearly not")).text).toBe("/clearly not");
});

describe("an idle agent", () => {
  async function startIdle() {
    const rig = await startCoding();
    const chat = await rig.create();
    const first = await chat.prompt("The word is heron");
    const file = transcriptOf(rig, first.sessionId);
    file.write(first.text, "Noted");
    first.say("Noted").finish();
    await chat.until("completed");
    return { rig, chat, file, first };
  }

  test("is loaded afresh after a terminal's turn", async () => {
    const { chat, file, first } = await startIdle();
    file.inTerminal("No, stork", "Stork");
    expect((await chat.prompt("Which?")).process).not.toBe(first.process);
  });

  test("is not prompted once its file has gone, since it would begin another that lacks the history", async () => {
    const { chat, file } = await startIdle();
    rmSync(file.path);
    expect(await chat.refusal("Which?")).toContain("Rejoin has a backup.");
  });

  test("is not taken for a terminal when it speaks between turns", async () => {
    const { rig, chat, file, first } = await startIdle();
    rig.clock.advance(RECENT_WRITE_MS);
    file.write("<task-notification>Done</task-notification>", "The build has finished");
    await rig.import();
    expect((await chat.status()).obstacle).toBeNull();
    expect((await chat.prompt("Thanks")).process).toBe(first.process);
  });
});

describe("no second writer is started while", () => {
  const run = (file, args) => {
    const child = spawn(file, args, { env: {} });
    onTestFinished(() => endChild(child, "SIGKILL"));
    return child;
  };

  test.for([
    [
      "Claude Code lists the session as open",
      (rig, sessionId) => {
        const child = run("/bin/cat", []);
        const entry = { pid: child.pid, sessionId, startedAt: Date.now() };
        writeTo(join(rig.home, ".claude/sessions", `${child.pid}.json`), JSON.stringify(entry));
        return child;
      },
    ],
    [
      "a terminal has resumed it",
      (rig, sessionId) => {
        writeProgram(rig.bin, "claude", "read _");
        return run(join(rig.bin, "claude"), ["--resume", sessionId]);
      },
    ],
  ])("%s", async ([, openInTerminal]) => {
    const { rig, file, chat } = await startImported();
    const terminal = openInTerminal(rig, file.id);
    expect(await chat.refusal("Go")).toContain(`seems to be open in a terminal: process ${terminal.pid}`);
    await expect(rig.coding.restore(chat.id)).rejects.toMatchObject({ code: "conflict" });
    expect(rig.agent.processes).toEqual([]);

    await endChild(terminal, "SIGKILL");
    await chat.resume();
    expect((await rig.agent.prompts.take()).text).toBe("Go");
  });

  test("its file has just been written, though nobody follows it", async () => {
    const { rig, file, chat } = await startImported();
    file.write("Still here", "Yes");
    expect((await chat.status()).obstacle.reason).toBe("elsewhere");
    rig.clock.advance(RECENT_WRITE_MS);
    expect((await chat.status()).obstacle).toBeNull();
  });

  test("the agent says that it is held, which is no reason to offer a new one", async () => {
    const { rig, chat } = await startAnswered();
    rig.agent.onOpen = () => Promise.reject(RequestError.invalidRequest({ reason: "thread_active_writer" }));
    expect(await chat.refusal("Go")).toContain("seems to be open in a terminal");
    expect((await chat.status()).obstacle).toBeNull();
  });
});

describe("a session that its agent has lost", () => {
  test.for([
    ["deleted", (path) => rmSync(path), "absent"],
    ["made a stub", (path) => writeFileSync(path, jsonl({ type: "mode" })), "present"],
    ["cut back", (path) => writeFileSync(path, `${readFileSync(path, "utf8").split("\n")[0]}\n`), "present"],
  ])("is refused at load when %s, and restored with all that was said here", async ([, damage, existence]) => {
    const { rig, file, chat } = await startImported();
    await exchangeOnRecord(chat, file, "Again", "Here");
    const whole = readFileSync(file.path, "utf8");
    damage(file.path);
    expect(await chat.status()).toMatchObject({
      probe: { existence },
      obstacle: { reason: "lost", remedy: "restore" },
    });
    expect(await chat.refusal("Go")).toContain("Rejoin has a backup.");
    expect(rig.agent.processes.flatMap(({ heard }) => heard)).toEqual(["load", "prompt"]);
    await expect(rig.coding.reseed(chat.id)).rejects.toMatchObject({ code: "conflict" });

    await rig.coding.restore(chat.id);
    expect(readFileSync(file.path, "utf8")).toBe(whole);
    await chat.resume();
    expect(await rig.agent.prompts.take()).toMatchObject({ text: "Go", process: { heard: ["load", "prompt"] } });
  });

  test("was backed up if it began here, though its folder is not followed and no other file there is read", async () => {
    const { rig, chat, file } = await startAnswered();
    transcriptOf(rig).inTerminal("Not Rejoin's", "No");
    const whole = readFileSync(file.path, "utf8");
    rmSync(file.path);
    expect((await chat.status()).obstacle.remedy).toBe("restore");
    await rig.coding.restore(chat.id);
    expect([readFileSync(file.path, "utf8"), await rig.list()]).toMatchObject([whole, [{ disk: "present" }]]);
  });

  test("can be left for a seeded agent that says what it is, and its backup is then kept apart", async () => {
    const { rig, chat, file } = await startAnswered();
    writeFileSync(file.path, "");
    expect(await chat.refusal("Which word?")).toContain("has lost this conversation's history");

    await rig.coding.reseed(chat.id);
    await chat.resume();
    const seeded = await rig.agent.prompts.take();
    expect(seeded.text).toMatch(/User: The word is heron\n\nAssistant: Noted\n.*\n\nWhich word\?$/s);
    seeded.say("Heron").finish();
    await chat.until("completed");
    expect((await chat.texts()).slice(3)).toEqual([expect.stringContaining("A new Claude Code session"), "Heron"]);
    expect((await chat.conversation()).sessionId).toBe(seeded.sessionId);
    transcriptOf(rig, seeded.sessionId).inTerminal("Later", "Yes");
    await chat.status();
    expect((await rig.list()).sort((a, b) => a.archived - b.archived)).toMatchObject([
      { id: chat.id, disk: "present", source: { sourceId: seeded.sessionId } },
      { archived: true, disk: "replaced", source: { sourceId: file.id } },
    ]);
    expect((await chat.texts()).slice(-3)).toEqual(["Heron", "Later", "Yes"]);
  });

  test("is still seeded if the first try at that failed", async () => {
    const { rig, chat } = await startAnswered();
    await rig.coding.reseed(chat.id);
    (await chat.prompt("Which word?")).process.crash();
    await chat.until("failed");
    await chat.resume();
    expect((await rig.agent.prompts.take()).text).toContain("heron");
  });

  test("is looked for where the agent will look, and loaded unless it is surely absent", async () => {
    const { chat, file } = await startAnswered({ CLAUDE_CONFIG_DIR: "relative" });
    rmSync(file.path);
    expect(await chat.status()).toMatchObject({ probe: { existence: "indeterminate" }, obstacle: null });
    expect((await chat.prompt("Go")).sessionId).toBe(file.id);
  });

  test("is said plainly to have failed to load, and no blank agent takes its place", async () => {
    const { rig, chat } = await startAnswered();
    rig.agent.onOpen = () => Promise.reject(RequestError.internalError({ details: "Bad file" }));
    expect(await chat.refusal("Go")).toMatch(/could not load this conversation.*Bad file/);
    expect(rig.agent.processes.at(-1).heard).toEqual(["load"]);
    expect((await chat.status()).obstacle).toMatchObject({ reason: "unloadable", remedy: "seed" });
  });

  test("is begun again unasked if it had only answered slash commands, which some agents do not save", async () => {
    const rig = await startCoding();
    transcriptOf(rig);
    const chat = await rig.create();
    for (const command of ["/status", "/model small"]) {
      expect((await chat.exchange(command, "Small")).text).toBe(command);
      await rig.coding.release(chat.id);
    }
    expect((await chat.status()).obstacle).toBeNull();
    expect((await chat.prompt("Go")).text).toMatch(/User: \/status.*Go$/s);
  });

  test("is not one whose file holds only slash commands", async () => {
    const rig = await startCoding();
    const chat = await rig.create();
    const { sessionId } = await chat.exchange("/usage", "Nothing so far");
    const lines = new ClaudeLines({ sessionId, cwd: rig.workspace });
    const at = { timestamp: new Date(rig.clock.now()).toISOString() };
    writeFileSync(transcriptOf(rig, sessionId).path, jsonl(lines.user("<command-name>/usage</command-name>", at)));
    await rig.import();
    await rig.coding.release(chat.id);
    expect(await chat.status()).toMatchObject({ obstacle: null });
    expect(await chat.prompt("Go")).toMatchObject({ sessionId, text: "Go" });
  });

  test("is offered a way back when the agent loads it, and misses it only at the prompt", async () => {
    const { rig, chat } = await startAnswered();
    (await chat.prompt("Go")).fail(RequestError.internalError({ details: "thread not found: 1" }));
    expect((await chat.until("failed")).error).toMatch(/could not load this conversation.*A new agent/);
    expect((await chat.status()).obstacle.remedy).toBe("seed");
    await rig.coding.reseed(chat.id);
    await chat.resume();
    expect((await rig.agent.prompts.take()).text).toMatch(/heron.*Go$/s);
  });

  test("is offered its backup when the agent's whole store has gone, before its follower has noticed", async () => {
    const { rig, chat } = await startImported();
    await rig.store.settings.set("followedRoots", [{ agent: "claude", dir: join(rig.home, ".claude/projects") }]);
    rmSync(join(rig.home, ".claude"), { recursive: true });
    rig.agent.onOpen = () => Promise.reject(RequestError.resourceNotFound());
    expect(await chat.refusal("Go")).toContain("Rejoin has a backup.");
    expect((await chat.status()).obstacle.remedy).toBe("restore");
  });

  test("is not told of an earlier prompt that was stopped before any answer", async () => {
    const rig = await startCoding();
    transcriptOf(rig);
    const chat = await rig.create();
    await chat.prompt("Indent it");
    await rig.queue.cancel(chat.access, (await chat.lastTurn()).id);
    await chat.until("cancelled");
    expect((await chat.prompt("With tabs")).text).toBe("With tabs");
  });

  test.for(["cleared away", "refused"])("is no loss if it has no answer, and its agent has %s it", async (how) => {
    const rig = await startCoding();
    const chat = await rig.create();
    const first = await chat.prompt("Go");
    const { path } = transcriptOf(rig, first.sessionId);
    const at = { timestamp: new Date(rig.clock.now()).toISOString() };
    writeFileSync(path, jsonl(new ClaudeLines({ sessionId: first.sessionId }).user("Go", at)));
    first.process.crash();
    await chat.until("failed");
    expect((await chat.conversation()).disk).toBe("present");
    if (how === "cleared away") rmSync(path);
    else rig.agent.onOpen = vi.fn().mockRejectedValueOnce(RequestError.resourceNotFound());
    expect((await chat.status()).obstacle).toBeNull();
    expect((await chat.conversation()).disk).not.toBe("gone");
    await chat.resume();
    expect((await rig.agent.prompts.take()).sessionId).not.toBe(first.sessionId);
    expect((await chat.conversation()).source).toBeNull();
  });

  test("is simply begun again if it was never answered", async () => {
    const rig = await startCoding();
    transcriptOf(rig);
    const chat = await rig.create();
    (await chat.prompt("Go")).process.crash();
    await chat.until("failed");
    await chat.resume();
    expect(await rig.agent.prompts.take()).toMatchObject({ text: "Go", process: { heard: ["new", "prompt"] } });
  });
});
