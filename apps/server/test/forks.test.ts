import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { append, begin, MockAgent, MockModel, put, reply, TestServer, texts } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";

let server, model, agent;
beforeAll(async () => {
  [model, agent] = await Promise.all([MockModel.start(), MockAgent.start()]);
  server = await TestServer.start(model.env);
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: agent.command });
});
afterAll(async () => {
  await server.destroy("SIGTERM");
  model.close();
  agent.close();
});

const send = (id, text) => server.api("POST", `/conversations/${id}/prompts`, { id: text, text });
const fork = async (id, fields) => (await server.api("POST", `/conversations/${id}/forks`, fields)).conversation;
const refusal = async (id, fields) => (await server.request("POST", `/conversations/${id}/forks`, fields)).body.error;
const said = async (id) => texts((await server.messages(id)).filter(({ kind }) => kind === "text"));
const statuses = async (id) => (await server.turns(id)).map(({ status }) => status);
const settled = (id) => expect.poll(async () => (await statuses(id)).at(-1)).toBe("completed");

/** Gives what the model was sent. */
async function ask(id, text) {
  await send(id, text);
  const call = await model.calls.take();
  call.say(text.toUpperCase()).finish();
  await settled(id);
  return call.body.messages.map(({ content }) => content);
}

/** Gives what the agent was sent. */
async function work(id, text, change = () => {}) {
  await send(id, text);
  const prompt = await agent.prompts.take();
  change(prompt);
  prompt.say("Done.").finish();
  await settled(id);
  return prompt.text;
}

function makeFolder() {
  const folder = join(realpathSync(server.home), crypto.randomUUID());
  mkdirSync(folder);
  return folder;
}

test("versions are one entry, share a search hit, and outlive each other", async () => {
  const id = await server.create({ agent: "model" });
  for (const text of ["quokka", "b", "c"]) await ask(id, text);
  await server.api("PUT", `/conversations/${id}/stars/quokka`);
  const second = await fork(id, { id: "second", before: "b" });
  expect(second).toMatchObject({ forkedFrom: { conversationId: id, before: "b" }, familyId: id, messageCount: 2 });
  expect(await ask("second", "d")).toEqual(["quokka", "QUOKKA", "d"]);
  expect(await fork(id, { id: "second", before: "b" })).toMatchObject({ messageCount: 4 });
  expect((await server.turns("second")).map(({ inherited }) => inherited)).toEqual([true, false]);

  const listed = async (query) =>
    (await server.api("GET", `/conversations?familyId=${id}${query}`)).conversations.map((one) => one.id);
  const found = async () =>
    (await server.api("GET", "/search?q=quokka")).hits.map((hit) => `${hit.conversationId} ${hit.role}`).sort();
  expect([await listed(""), await listed("&versions=false")]).toEqual([["second", id], ["second"]]);
  await expect.poll(found).toEqual(["second assistant", "second user"]);
  await server.api("PATCH", "/conversations/second", { trashed: true });
  expect([await listed("&versions=false"), await found()]).toEqual([[id], [`${id} assistant`, `${id} user`]]);

  await server.api("PATCH", "/conversations/second", { trashed: false });
  await server.api("DELETE", `/conversations/${id}`);
  expect(await ask("second", "e")).toEqual(["quokka", "QUOKKA", "d", "D", "e"]);
  expect(texts((await server.api("GET", "/conversations/second/messages?starred=true")).messages)).toEqual(["quokka"]);
});

test("a first prompt that is replaced takes its title along, and one that is sent again is found once", async () => {
  const id = await server.create({ agent: "model" });
  await ask(id, "herron");
  const [again, edited] = [await fork(id, { before: "herron" }), await fork(id, { before: "herron" })];
  await ask(again.id, "herron");
  await ask(edited.id, "heron");
  expect((await server.api("GET", `/conversations/${edited.id}`)).conversation.title).toBe("heron");
  await expect.poll(async () => (await server.api("GET", "/search?q=herron")).unindexed).toBe(0);
  const { hits } = await server.api("GET", "/search?q=herron");
  expect(hits.filter(({ role }) => role === "user")).toMatchObject([{ conversationId: again.id }]);
});

test("a prompt that was queued is cut at where it was read, and not where it was sent", async () => {
  const id = await server.create({ agent: "model" });
  for (const text of ["a", "b", "c"]) await send(id, text);
  for (const text of ["A", "B", "C"]) (await model.calls.take()).say(text).finish();
  await settled(id);
  expect(await ask((await fork(id, { before: "b" })).id, "d")).toEqual(["a", "A", "d"]);
  expect(await ask((await fork(id, { before: "c" })).id, "d")).toEqual(["a", "A", "b", "B", "d"]);
});

test("a fork of a running turn has its words so far and none of its queue, and can stop it", async () => {
  const id = await server.create({ agent: "model" });
  for (const text of ["a", "b"]) await send(id, text);
  const call = (await model.calls.take()).say("Half");
  await expect.poll(() => said(id)).toContain("Half");
  const second = (await fork(id, {})).id;
  expect(await server.messages(second)).toMatchObject([{ text: "a" }, { text: "Half", status: "interrupted" }]);
  expect([await statuses(id), await statuses(second)]).toEqual([["running", "queued"], ["interrupted"]]);

  await fork(id, { before: "a", stop: true });
  await call.closed;
  expect(await server.turns(id)).toMatchObject([{ status: "cancelled" }, { held: true }]);
});

test("only its owner may fork it, at a prompt, and the fork is not shared", async () => {
  const id = await server.create();
  await server.write(id, put("a", "a"), reply("A", "A"), begin("B"), append("B", "\0é"));
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "write" });
  const asGuest = (path, body) => server.request("POST", path, body, { authorization: `Bearer ${token}` });
  expect((await asGuest(`/conversations/${id}/forks`, {})).status).toBe(403);
  const own = (await asGuest("/conversations", { agent: "model" })).body.conversation.id;
  expect((await asGuest(`/conversations/${own}/forks`, { agent: "mock" })).status).toBe(403);
  expect((await asGuest(`/conversations/${own}/forks`, {})).status).toBe(200);

  for (const before of ["A", "none"]) expect((await refusal(id, { before })).message).toContain("not a prompt");
  expect((await refusal(id, { id: own })).code).toBe("conflict");
  const second = await fork(id, {});
  expect([second.members, await said(second.id)]).toEqual([{}, ["a", "A", "\0é"]]);
});

test("the next agent gets the briefing that was shown, and a file of the whole record", async () => {
  const workspace = makeFolder();
  const id = await server.create({ agent: "mock", workspace });
  await work(id, "goal", (prompt) => {
    writeFileSync(join(workspace, "by-shell.txt"), "x");
    prompt.update({ sessionUpdate: "plan", entries: [{ content: "Test it", status: "pending", priority: "low" }] });
    prompt.update({ sessionUpdate: "tool_call", toolCallId: "t", title: "ls", status: "completed", rawOutput: "OUT" });
  });
  await server.write(id, put("planted", "A member's words"));
  const { text: shown } = await server.api("GET", `/conversations/${id}/briefing`);
  for (const part of ["<first-request>\ngoal", "Assistant: Done.", "(pending) Test it", "by-shell.txt"])
    expect(shown).toContain(part);
  expect(shown).not.toMatch(/OUT|member/);

  const sent = await work((await fork(id, {})).id, "next");
  const [path] = /\/\S+conversation\.txt/.exec(sent);
  expect(sent).toBe(`${shown.replace("a file on your machine", path)}\n\nnext`);
  expect(readFileSync(path, "utf8")).toContain("OUT");
});

test("going back restores the files once, or makes no fork, and never those of a folder that it has left", async () => {
  const workspace = makeFolder();
  const file = join(workspace, "a");
  const id = await server.create({ agent: "mock", workspace });
  for (const text of ["one", "two"]) await work(id, text, () => writeFileSync(file, text));
  const wanted = { id: "restored", before: "two", restoreFiles: true };
  expect((await refusal(id, { ...wanted, fingerprint: "stale" })).reason).toBe("changed");
  expect((await server.request("GET", "/conversations/restored")).status).toBe(404);
  const moved = await fork(id, { workspace: makeFolder() });
  expect((await refusal(moved.id, wanted)).message).toContain("another folder");
  expect(readFileSync(file, "utf8")).toBe("two");

  await fork(id, wanted);
  expect(readFileSync(file, "utf8")).toBe("one");
  writeFileSync(file, "mine");
  await fork(id, wanted);
  expect(readFileSync(file, "utf8")).toBe("mine");
});

test("a version is told of restored files only if its agent remembers them otherwise", async () => {
  const workspace = makeFolder();
  const id = await server.create({ agent: "mock", workspace });
  for (const text of ["one", "two"]) await work(id, text, () => writeFileSync(join(workspace, text), text));
  const shortened = await fork(id, { before: "two", restoreFiles: true });
  const whole = await fork(id, {});
  expect(await work(shortened.id, "three")).not.toContain("restored");
  for (const other of [id, whole.id]) expect(await work(other, "three")).toMatch(/^The user has restored.*:\ntwo\n\n/);
});

test("a turn that is at work can be stopped and its files restored in one request", async () => {
  const workspace = makeFolder();
  const id = await server.create({ agent: "mock", workspace });
  await send(id, "wreck");
  await agent.prompts.take();
  writeFileSync(join(workspace, "wreckage"), "");
  await fork(id, { before: "wreck", stop: true, restoreFiles: true });
  expect(readdirSync(workspace)).toEqual([]);
});

test("a move suggests checkouts of the same remote, and says what differs", async () => {
  const git = (cwd, line) => execFileSync("git", line.split(" "), { cwd, env: server.env });
  const [here, there, other] = ["app", "app", "other"].map((name, index) => {
    const folder = makeFolder();
    git(folder, "init -q");
    git(folder, `remote add origin https://example.com/team/${name}.git`);
    git(folder, `-c user.name=a -c user.email=a@example.com commit -q --allow-empty -m ${index}`);
    return folder;
  });
  const [id] = await Promise.all([here, there, other].map((workspace) => server.create({ agent: "mock", workspace })));
  await work(id, "edit", () => writeFileSync(join(here, "new"), ""));
  const [{ id: hostId }] = (await server.api("GET", "/hosts")).hosts;
  expect(await server.api("GET", `/conversations/${id}/move?hostId=${hostId}&workspace=${there}`)).toEqual({
    checkouts: [there],
    warnings: [expect.stringContaining("uncommitted changes, which stay"), expect.stringContaining("is at commit")],
  });
});
