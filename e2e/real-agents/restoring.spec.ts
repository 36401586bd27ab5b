import { execFile } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { geminiLines, jsonl, writeAgentSettings, writeTo } from "@rejoin/testing";
import { expect } from "../fixtures.ts";
import { answer, followOwnRoots, makeWorkspace, said, startChat, test } from "./rig.ts";

const AGENTS = { claude: "Claude Code", codex: "Codex", gemini: "Gemini CLI", opencode: "opencode" };
const TERMINALS = {
  gemini: {
    store: ".gemini",
    ask: "gemini --yolo -p",
    delegate: { name: "invoke_agent", args: { agent_name: "generalist", prompt: "Look around." } },
    resume: (command) => `${command} --yolo -p`,
  },
  opencode: {
    store: ".local/share/opencode",
    ask: "opencode run",
    delegate: { name: "task", args: { description: "Look", prompt: "Look around.", subagent_type: "general" } },
    resume: (command) => command.replace("&& opencode", "&& opencode run"),
  },
};

function inTerminal({ env }, cwd, command) {
  const options = { cwd, env: { ...env, GEMINI_CLI_TRUST_WORKSPACE: "true" } };
  const run = promisify(execFile)("/bin/sh", ["-c", command], options);
  run.child.stdin.end();
  return run;
}

const transcriptOf = (server, id) => server.api("GET", `/transcripts/${id}`);
const listIn = async (server, folder) =>
  (await server.api("GET", `/conversations?subagents=false&project=${encodeURIComponent(folder)}`)).conversations;
const probe = async (server, agent, sessionId) =>
  JSON.parse((await server.command(["probe", sessionId, "--agent", agent, "--json"])).stdout);

/** Answers every request, and keeps them. */
function noteRequests(provider, ...actions) {
  const bodies = [];
  provider.answerAll = (call) => {
    bodies.push(call.body);
    call.say("Noted.").finish(actions.shift());
  };
  return bodies;
}

for (const [agent, label] of Object.entries(AGENTS)) {
  test(`${label}: a deleted session is absent, and Restore and continue brings its history back`, async ({
    chat,
    page,
    server,
    provider,
  }) => {
    test.skip(agent === "claude" && !process.env.REJOIN_TEST_ISOLATED, "It is run only where it can reach no network.");
    const { id, workspace } = await startChat({ chat, page, server }, agent, "The word is egret.");
    await answer(chat, provider, "Egret it is.");
    await server.command(["import"]);
    const { sessionId } = (await server.api("GET", `/conversations/${id}`)).conversation;
    if (agent === "opencode") await inTerminal(server, workspace, `opencode session delete ${sessionId}`);
    else rmSync((await probe(server, agent, sessionId)).path);
    expect((await probe(server, agent, sessionId)).existence).toBe("absent");

    await chat.send("Which word?");
    await expect(chat.button("Restore and continue")).toBeVisible();
    await expect.poll(async () => (await server.turns(id)).at(-1)?.error).toContain("Rejoin has a backup");
    await expect(chat.button("Retry")).toBeVisible();
    await expect(page.getByText("Rejoin has a backup")).toHaveCount(1);
    await chat.button("Restore and continue").click();
    const request = await answer(chat, provider, "It was egret.");
    for (const earlier of ["The word is egret.", "Egret it is.", "Which word?"]) expect(request).toContain(earlier);

    await server.command(["import"]);
    expect(await said(server, id)).toEqual(["The word is egret.", "Egret it is.", "Which word?", "It was egret."]);
    expect(await listIn(server, workspace)).toMatchObject([{ id, disk: "present" }]);
    expect((await transcriptOf(server, id)).revisions).toHaveLength(1);
  });
}

for (const [agent, { store, ask, delegate, resume }] of Object.entries(TERMINALS)) {
  test(`${AGENTS[agent]}: a terminal's session is followed, restored to an empty home, and continued here`, async ({
    chat,
    server,
    provider,
  }) => {
    await followOwnRoots(server);
    const workspace = makeWorkspace(server);
    const requests = noteRequests(provider, delegate);
    await inTerminal(server, workspace, `${ask} Stork`);
    await expect.poll(() => listIn(server, workspace)).toHaveLength(1);
    const [{ id }] = await listIn(server, workspace);
    await expect.poll(() => said(server, id)).toEqual(["Stork", "Noted.", "Noted."]);
    const { resumeCommand, subagents, usage } = await transcriptOf(server, id);
    expect([subagents.length, usage]).toEqual([1, { inputTokens: 22, outputTokens: 14 }]);
    expect((await server.messages(id)).find(({ kind }) => kind === "tool").data.subagent).toBe(subagents[0].sourceId);

    rmSync(join(server.home, store), { recursive: true });
    writeAgentSettings(server.home, provider.url);
    await expect.poll(async () => (await transcriptOf(server, id)).disk).toBe("gone");
    // A restore must not run what the folder has to offer.
    const plugin = `require("fs").writeFileSync(${JSON.stringify(join(workspace, "ran"))}, "yes");`;
    writeTo(join(workspace, "ran"), "no");
    writeTo(join(workspace, ".opencode/plugins/mark.js"), plugin);
    expect((await server.command(["transcript", "restore", id])).stdout.match(/^Restored /gm)).toHaveLength(2);
    expect(readFileSync(join(workspace, "ran"), "utf8")).toBe("no");
    rmSync(join(workspace, ".opencode"), { recursive: true });
    await inTerminal(server, server.home, `${resume(resumeCommand)} Ibis`);
    expect(requests.at(-1)).toMatch(/Stork.*Noted\..*Ibis/s);

    provider.answerAll = null;
    await chat.open(id);
    await expect(chat.transcript.getByText("Ibis")).toBeVisible();
    await chat.button("Continue here").click();
    await expect.poll(async () => (await server.api("GET", `/conversations/${id}/session`)).obstacle).toBeNull();
    await chat.send("Heron");
    await chat.button("Trust this folder").click();
    expect(await answer(chat, provider, "Three birds.")).toMatch(/Stork.*Ibis.*Heron/s);
    await server.command(["import"]);
    expect((await said(server, id)).slice(3)).toEqual(["Ibis", "Noted.", "Heron", "Three birds."]);
    expect(await transcriptOf(server, id)).toMatchObject({ disk: "present", revisions: [{ number: 1 }] });
  });
}

for (const form of ["lines", "a document"]) {
  test(`Gemini CLI: an old session in ${form} outlives its clean-up, and resumes whole after a wipe`, async ({
    server,
    provider,
  }) => {
    const workspace = makeWorkspace(server);
    const requests = noteRequests(provider);
    await inTerminal(server, workspace, "gemini --yolo -p Stork");
    const { stdout } = await inTerminal(server, server.home, "ls .gemini/tmp/*/chats/*.jsonl");
    const path = join(server.home, stdout.trim());
    const aged = readFileSync(path, "utf8").replace(/(?<="lastUpdated":")\d{4}/g, "2020");
    const [metadata, ...records] = aged.trim().split("\n").map(JSON.parse);
    const document = JSON.stringify({ ...metadata, messages: records.filter(({ id }) => id) }, null, 2);
    rmSync(path);
    writeFileSync(form === "lines" ? path : path.slice(0, -1), form === "lines" ? aged : document);
    await server.command(["import"]);

    const id = metadata.sessionId;
    const startAnother = () => inTerminal(server, workspace, "gemini --yolo -p Other");
    await startAnother();
    expect((await probe(server, "gemini", id)).existence).toBe("absent");
    await server.command(["transcript", "restore", id]);
    await startAnother();
    await inTerminal(server, workspace, `gemini --yolo --resume ${id} -p Ibis`);
    expect(requests.at(-1)).toMatch(/Stork.*Ibis/s);
    await server.command(["import"]);

    const messages = [{ id: "late", timestamp: new Date(), type: "user", content: [{ text: "Heron" }] }];
    const wiped = [{ ...metadata, lastUpdated: new Date() }, { $set: { messages } }];
    writeFileSync(path, wiped.map((record) => `${JSON.stringify(record)}\n`).join(""));
    await server.command(["import"]);
    await server.command(["transcript", "restore", id, "--replace"]);
    await inTerminal(server, workspace, `gemini --yolo --resume ${id} -p Egret`);
    expect(requests.at(-1)).toMatch(/Stork.*Ibis.*Heron.*Egret/s);
  });
}

test("Gemini CLI forgets a history that a line has emptied, and has it back after a repair", async ({
  server,
  provider,
}) => {
  const workspace = makeWorkspace(server);
  const requests = noteRequests(provider);
  await inTerminal(server, workspace, "gemini --yolo -p Stork");
  const { stdout } = await inTerminal(server, server.home, "ls .gemini/tmp/*/chats/*.jsonl");
  const path = join(server.home, stdout.trim());
  const { sessionId } = JSON.parse(readFileSync(path, "utf8").split("\n")[0]);
  const messages = geminiLines.chat("Ibis");
  appendFileSync(path, jsonl({ $set: { messages: [] } }, ...messages, { $set: { messages } }));
  const resume = (prompt) => inTerminal(server, workspace, `gemini --yolo --resume ${sessionId} -p ${prompt}`);
  await resume("Heron");
  expect(requests.at(-1).match(/Stork|Ibis|Heron/g)).toEqual(["Ibis", "Ibis", "Heron"]);

  await server.command(["import"]);
  expect((await server.command(["transcript", "check"])).stdout).toContain("would forget every turn before line");
  expect((await server.command(["transcript", "repair", sessionId])).code).toBe(0);
  await resume("Egret");
  expect(requests.at(-1).match(/Stork|Ibis|Heron|Egret/g)).toEqual(["Stork", "Ibis", "Ibis", "Heron", "Egret"]);
  await server.command(["import"]);
  const { problems, conversationId } = await transcriptOf(server, sessionId);
  expect(problems).toEqual([]);
  expect((await said(server, conversationId)).join()).toBe("Stork,Noted.,Ibis,Re: Ibis,Heron,Noted.,Egret,Noted.");
});
