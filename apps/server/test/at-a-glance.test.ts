import { begin, createDatabase, finish, put, reply, TestServer, turn } from "@rejoin/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";

const call = (id, name, state, input, fields) =>
  reply(id, "", { kind: "tool", data: { name, state, input }, ...fields });
const diff = (id, path) => reply(id, "", { kind: "diff", data: { path, oldText: "\0", newText: '"path":"no"' } });
const request = (text) =>
  begin("ask", { kind: "permission", text, data: { title: "Push", options: [], state: "waiting" } });

describe.each(["PostgreSQL", "the embedded database"])("on %s", (database) => {
  let server;
  beforeAll(async () => {
    server = await TestServer.start(database === "PostgreSQL" ? { REJOIN_DATABASE_URL: await createDatabase() } : {});
  });
  afterAll(() => server.destroy());

  const list = async (query, token = server.token) =>
    (await server.request("GET", `/conversations?${query}`, undefined, { authorization: `Bearer ${token}` })).body
      .conversations;
  const activityOf = async (id, state, token) => (await list(`state=${state}&ids=${id}`, token))[0]?.activity;
  async function share(id) {
    const { user, token } = await server.api("POST", "/users", { name: `Guest of ${id}` });
    await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "read" });
    return token;
  }

  test("a list tells what each conversation is doing, asks, and has done, until that is read", async () => {
    const id = await server.create();
    const entries = [
      { text: "Look", state: "completed" },
      { text: "Test", state: "running" },
    ];
    await server.write(
      id,
      turn("t", "running"),
      reply("plan", "", { kind: "plan", data: { entries }, turnId: "t" }),
      call("c", "Bash", "running", { command: "npm test" }, { turnId: "t" }),
    );
    const [{ startedAt: since }] = await server.turns(id);
    expect(await activityOf(id, "news")).toMatchObject({ since, step: "npm test", planStep: "Step 2 of 2: Test" });

    const guest = await share(id);
    await server.write(id, request("git push"));
    expect(await activityOf(id, "news")).toBeUndefined();
    expect((await activityOf(id, "needs-you")).request).toMatchObject([{ id: "ask", text: "git push" }]);
    expect([await activityOf(id, "needs-you", guest), (await activityOf(id, "news", guest)).request]).toEqual([
      undefined,
      [],
    ]);

    const edits = [diff("d1", '/app/a "b".ts'), diff("d2", '/app/a "b".ts'), diff("d3", "/app/c.ts")];
    const seq = await server.write(id, finish("ask"), ...edits, reply("a", "All done"), turn("t", "completed"));
    const finished = await activityOf(id, "news");
    expect(finished).toMatchObject({ step: null, lastWords: "All done", files: 2 });
    expect(finished.paths.toSorted()).toEqual(['app/a "b".ts', "app/c.ts"]);
    expect(await activityOf(id, "news", guest)).toMatchObject({ files: 2, paths: [] });
    await server.api("PUT", `/conversations/${id}/read-mark`, { seq });
    expect(await activityOf(id, "news")).toBeUndefined();
  });

  test("a request that is too long for a list is left out, and never cut", async () => {
    const id = await server.create();
    await server.write(id, request(`ls ${" ".repeat(30_000)}; rm -r src`));
    expect((await activityOf(id, "needs-you")).request).toEqual([]);
  });

  test("work is counted from a position on", async () => {
    const id = await server.create();
    const ran = (turnId, seconds) => ({
      type: "turn.put",
      turn: {
        id: turnId,
        status: "completed",
        startedAt: "2030-01-01T10:00:00Z",
        completedAt: `2030-01-01T10:00:${seconds}Z`,
      },
    });
    const after = await server.write(id, ran("seen", 50), call("old", "Bash", "failed"), diff("d0", "old.ts"));
    await server.write(
      id,
      ...[ran("t1", 10), ran("t2", 20), diff("d1", "new.ts"), call("r", "Read", "failed")],
      ...[call("c1", "Bash", "completed", { state: "failed" }), call("c2", "exec_command", "failed")],
    );
    expect(await server.api("GET", `/conversations/${id}/work?after=${after}`)).toEqual({
      ...{ turns: 2, commands: 2, failedCommands: 1, files: 1, ms: 30_000 },
    });
  });

  test("a pin is its user's own, and follows the conversation's latest version", async () => {
    const id = await server.create({ agent: "demo" });
    await server.write(id, put("p", "Hello"));
    const guest = await share(id);
    for (const _ of [1, 2]) await server.api("PUT", `/conversations/${id}/list-pin`);
    expect(await list("pinned=true", guest)).toEqual([]);
    const { conversation: fork } = await server.api("POST", `/conversations/${id}/forks`, { id: "version" });
    expect(await list("pinned=true&versions=false")).toMatchObject([{ id: fork.id }]);
    await server.api("DELETE", `/conversations/${id}`);
    expect(await list("pinned=true")).toMatchObject([{ id: fork.id }]);
    await server.api("DELETE", `/conversations/${fork.id}/list-pin`);
    expect(await list("pinned=true")).toEqual([]);
  });

  test("a search keeps to prompts, to dates and to a machine", async () => {
    const id = await server.create();
    const now = Date.now();
    const at = (minutes) => new Date(now + minutes * 60_000).toISOString();
    await server.write(id, put("asked", "quokka", { createdAt: at(1) }), reply("told", "quokka", { createdAt: at(3) }));
    const found = async (query) =>
      (await server.api("GET", `/search?q=quokka&${query}`)).hits.map((hit) => hit.messageId);
    await expect.poll(() => found("")).toEqual(["told", "asked"]);
    expect(await found("promptsOnly=true")).toEqual(["asked"]);
    expect(await found(`until=${at(2)}`)).toEqual(["asked"]);
    await server.write(id, put("before", "quokka", { createdAt: at(-10) }));
    await expect.poll(() => found("")).toHaveLength(3);
    expect([await found(`since=${at(-5)}`), await found(`until=${at(-5)}`)]).toEqual([["told", "asked"], ["before"]]);
    const { host } = (await server.api("GET", `/conversations/${id}`)).conversation;
    expect([(await found(`host=${encodeURIComponent(host)}`)).length, await found("host=elsewhere")]).toEqual([3, []]);
  });
});
