import { appendFileSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  ClaudeLines,
  createDatabase,
  endChild,
  FaultProxy,
  put,
  runSql,
  seedEmbeddedDatabase,
  TestServer,
  untilPrinted,
  writeTo,
} from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

async function startServer(env) {
  const server = await TestServer.start(env);
  onTestFinished(() => server.destroy());
  return server;
}

function writeSession({ home }, ...texts) {
  const lines = new ClaudeLines();
  return {
    lines,
    id: lines.id,
    path: writeTo(join(home, `.claude/projects/-app/${lines.id}.jsonl`), lines.chat(...texts)),
  };
}

const textsOf = async (server, id) => {
  const { body } = await server.request("GET", `/transcripts/${id}`);
  return body.conversationId && (await server.messages(body.conversationId)).map(({ text }) => text);
};

test("with no server running, each command starts its own", async () => {
  const machine = new TestServer();
  onTestFinished(() => machine.destroy());
  seedEmbeddedDatabase(machine.dataDir);
  writeFileSync(
    join(machine.dataDir, "server.json"),
    JSON.stringify({ url: "http://127.0.0.1:1", token: "of a killed server" }),
  );
  const { id, path } = writeSession(machine, "about \x1b[2Jquokkas here", "ok");
  const original = readFileSync(path);
  const run = async (...args) => (await machine.command(args)).stdout;

  expect(await run("inspect", path, "--agent", "claude")).toContain("Prompts: 1");
  expect(await run("probe", id, "--config-dir", join(machine.home, ".claude"))).toContain(`present: It is at`);
  expect(await run("import")).toBe("1 imported, 0 unchanged, 0 skipped, 0 failed.\n");
  expect(await run("transcript", "show", id)).toMatch(/^Revision 1: .*, shown$/m);
  expect(await run("search", "about", "here", "--agent", "claude")).toMatch(
    /^about \uFFFD\[2Jquokkas here \(\w+, claude, \/no\/such\/folder\)\n {2}2026-01-01 {2}about/,
  );
  writeFileSync(path, "");
  await run("import");
  expect(await run("transcript", "gone")).toContain("quokkas");
  expect(await machine.command(["transcript", "restore", id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--replace"),
  });
  expect(await run("transcript", "restore", id, "--replace")).toContain(`claude --resume ${id}`);
  expect([readFileSync(path), existsSync(join(machine.dataDir, "server.json"))]).toEqual([original, false]);
});

test("a server that is started for an import starts no host, so a prompt waits for the next that does", async () => {
  const server = await startServer();
  const conversationId = await server.create({ agent: "demo" });
  await server.stop("SIGTERM");
  const { url, token } = server;
  const watcher = server.spawn(["import", "--watch"]);
  onTestFinished(() => endChild(watcher, "SIGKILL"));
  await untilPrinted(watcher, /Watching/);
  const address = JSON.parse(readFileSync(join(server.dataDir, "server.json"), "utf8"));
  Object.assign(server, { url: address.url, token: address.token });
  await server.api("POST", `/conversations/${conversationId}/prompts`, { id: "p", text: "hi" });
  expect([await server.turns(conversationId), server.hostPid]).toMatchObject([[{ status: "queued" }], undefined]);
  expect((await server.request("POST", "/server/restart")).status).toBe(409);
  await endChild(watcher, "SIGTERM");
  expect(watcher.exitCode).toBe(0);

  await Object.assign(server, { url, token }).start();
  await expect.poll(() => server.turns(conversationId)).toMatchObject([{ status: "running" }]);
});

test("another machine's watcher carries on through a cut link and a killed server", async () => {
  const server = await startServer();
  const network = await FaultProxy.start(server.url);
  const laptop = new TestServer({ REJOIN_URL: network.url, REJOIN_TOKEN: server.token });
  const { lines, id, path } = writeSession(laptop, "one");
  await network.cut();
  const watcher = laptop.spawn(["import", "--watch"]);
  onTestFinished(async () => {
    await endChild(watcher, "SIGKILL");
    network.close();
    await laptop.destroy();
  });
  await untilPrinted(watcher, /Trying again/);
  await Promise.all([untilPrinted(watcher, /Watching/), network.restore()]);

  for (const [text, fail, recover] of [
    ["two", () => network.cut(), () => network.restore()],
    ["three", () => server.stop("SIGKILL"), () => server.start()],
  ]) {
    await fail();
    const noticed = untilPrinted(watcher, /Trying again/);
    appendFileSync(path, lines.chat(text));
    await noticed;
    await Promise.all([untilPrinted(watcher, /Watching again/), recover()]);
  }
  expect([await textsOf(server, id), existsSync(join(laptop.dataDir, "database"))]).toEqual([
    ["one", "two", "three"],
    false,
  ]);
});

test("machines with one host name, and one path for their folders, do not take each other's files for gone", async () => {
  const server = await startServer();
  const remote = { REJOIN_URL: server.url, REJOIN_TOKEN: server.token };
  const laptops = [new TestServer(remote), new TestServer(remote)];
  onTestFinished(() => Promise.all(laptops.map((laptop) => laptop.destroy())));
  const root = join(server.home, "projects");
  const machines = [server, ...laptops].map((machine) => ({ machine, lines: new ClaudeLines() }));
  // One folder stands for the disk of each machine in turn.
  const importOn = async ({ machine, lines }, text) => {
    rmSync(root, { recursive: true, force: true });
    writeTo(join(root, "-app", text ? `${lines.id}.jsonl` : "empty"), lines.chat(text));
    expect(await machine.command(["import", "--root", `claude=${root}`])).toMatchObject({ code: 0 });
  };
  const gone = async () =>
    (await server.api("GET", "/conversations?gone=true")).conversations.map(({ title }) => title);

  for (const [index, one] of machines.entries()) await importOn(one, `session ${index}`);
  expect(await gone()).toEqual([]);
  await importOn(machines[1], "");
  expect(await gone()).toEqual(["session 1"]);
  const elsewhere = await laptops[1].command(["transcript", "restore", machines[1].lines.id]);
  expect(elsewhere.stdout).toMatch(/That is on this machine\. The session was on \S+-2, where nothing has changed/);
});

test("a server that is killed in the middle of an import ends with every message once", async () => {
  const url = await createDatabase();
  const server = await startServer({ REJOIN_DATABASE_URL: url });
  // The import sticks halfway, so that the kill cannot come too late.
  await runSql(
    url,
    `create function stick() returns trigger language plpgsql as $$ begin perform pg_sleep(600); return null; end $$;
     create trigger stick after insert on messages for each row when (new.ordinal = 3000) execute function stick()`,
  );
  const texts = Array.from({ length: 6000 }, (_, n) => `message ${n} ${"x".repeat(500)}`);
  const { id } = writeSession(server, ...texts);
  await server.api("PUT", "/imports/roots", { roots: [{ agent: "claude", dir: "~/.claude/projects" }] });
  const stuck = "from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
  await expect.poll(() => runSql(url, `select ${stuck}`), { interval: 100 }).toHaveLength(1);
  const count = async () => (await server.api("GET", "/conversations")).conversations[0].messageCount;
  expect(await count()).toBeGreaterThan(0);

  await server.stop("SIGKILL");
  await runSql(url, `select pg_terminate_backend(pid) ${stuck}; drop trigger stick on messages`);
  await server.start();
  await expect.poll(count).toBe(texts.length);
  expect(await textsOf(server, id)).toEqual(texts);
});

test("a failed file fails the import, bad arguments are named, and transcripts are the owner's alone", async () => {
  const server = await startServer();
  const { id, path } = writeSession(server, "secret");
  symlinkSync(path, join(path, "../link.jsonl"));
  const { code, stdout } = await server.command(["import", "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { imported: 1, failed: [{ file: expect.stringMatching(/link/) }] },
  ]);
  for (const [args, words] of [
    [["import", "--root", "other=/x"], "AGENT is one of claude, codex, "],
    [["import", "--root", "pi=/no/such/root"], "no folder /no/such/root"],
    [["transcript", "restore", "nobody"], 'no backup of a transcript "nobody"'],
    [["export", "nobody"], "no such conversation"],
    [["inspect", "missing", "--agent", "pi"], "ENOENT"],
  ]) {
    expect(await server.command(args)).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
  }

  const { conversationId } = await server.api("GET", `/transcripts/${id}`);
  const guest = { authorization: `Bearer ${(await server.api("POST", "/users", { name: "Guest" })).token}` };
  const statusOf = async (method, route) => (await server.request(method, route, undefined, guest)).status;
  expect([
    await statusOf("GET", "/imports"),
    await statusOf("POST", `/transcripts/${id}/restore`),
    await statusOf("GET", `/conversations/${conversationId}/export`),
  ]).toEqual([403, 403, 404]);
});

test("an export holds the subagents that its reader may see", async () => {
  const server = await startServer();
  const { id, path } = writeSession(server, "Plan it", "Planned");
  for (const name of ["a", "b"]) {
    const lines = new ClaudeLines({ sessionId: id }).chat(`Task ${name}`, `Result ${name}`);
    writeTo(path.replace(".jsonl", `/subagents/agent-${name}.jsonl`), lines);
  }
  await server.command(["import"]);
  const { conversationId, subagents } = await server.api("GET", `/transcripts/${id}`);
  const exported = async (format, token = server.token) => {
    const url = `${server.url}/api/v1/conversations/${conversationId}/export?format=${format}`;
    return (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).text();
  };
  const whole = async ({ id }) => ({ conversation: { id }, messages: await server.messages(id), subagents: [] });
  expect(JSON.parse(await exported("json"))).toMatchObject({
    ...(await whole({ id: conversationId })),
    subagents: await Promise.all(subagents.map(whole)),
  });
  const markdown = await exported("md");
  for (const name of ["a", "b"]) {
    expect(markdown).toMatch(
      RegExp(`Planned\n.*\n# Subagent: Task ${name}\n\n- Started by: Plan it\n.*Result ${name}`, "s"),
    );
  }

  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  for (const shared of [conversationId, subagents[1].id]) {
    await server.api("PUT", `/conversations/${shared}/members/${user.id}`, { access: "read" });
  }
  expect(JSON.parse(await exported("json", token)).subagents).toMatchObject([await whole(subagents[1])]);
});

test("an export holds every message, and in Markdown only a reply is markup", async () => {
  const server = await startServer();
  const id = await server.create({ title: "A *plain* <title>" });
  const filler = Array.from({ length: 450 }, (_, n) => put(`m${n}`, `reply ${n}`, { role: "assistant" }));
  await server.write(
    id,
    put("prompt", "# not a heading\n```\n<img src=x>"),
    put("cut", "**Bold**\n```js\nunfinished", { role: "assistant" }),
    put("diff", "", { role: "assistant", kind: "diff", data: { path: "a_b.ts", oldText: "old\n", newText: "new\n" } }),
    ...filler.slice(0, 196),
    put("first", "```js\nlet a", { role: "assistant" }),
    put("rest", " = 1\n```", { role: "assistant", data: { continues: "first" } }),
    ...filler.slice(196),
  );
  const json = JSON.parse((await server.command(["export", id, "--format", "json"])).stdout);
  expect(json).toMatchObject({ conversation: { id }, turns: [], messages: await server.messages(id) });

  const { stdout } = await server.command(["export", id, "--format", "md"]);
  expect(stdout).toContain("# A \\*plain\\* \\<title\\>\n");
  expect(stdout).toContain(
    "## Prompt 1\n\n````text\n# not a heading\n```\n<img src=x>\n````\n\n**Bold**\n```js\nunfinished\n```\n",
  );
  expect(stdout).toContain("**Edited a\\_b.ts**\n\n```diff\n@@ line 1\n-old\n+new\n```");
  expect(stdout).toContain("reply 195\n\n```js\nlet a = 1\n```\n\nreply 196");
  expect(stdout.match(/^reply \d+$/gm)).toHaveLength(450);
});
