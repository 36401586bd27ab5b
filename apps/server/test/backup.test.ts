import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  append,
  begin,
  ClaudeLines,
  createDatabase,
  put,
  runSql,
  seedEmbeddedDatabase,
  TestServer,
  TestSocket,
  turn,
  writeTo,
} from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

const EXACT = 'nul \0, half \ud83d, mark \uFEFF \uFFFF0041, line \u2028\r\n, "quote" \\u0000 🙂';
const KINDS = ["embedded", "PostgreSQL"];

/** Not started. */
async function newServer(kind) {
  const server = new TestServer(kind === "PostgreSQL" ? { REJOIN_DATABASE_URL: await createDatabase() } : {});
  if (kind === "embedded") seedEmbeddedDatabase(server.dataDir);
  onTestFinished(() => server.destroy());
  return server;
}

async function startServer(kind) {
  const server = await newServer(kind);
  await server.start();
  return server;
}

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const tickOf = (n) => ({ ops: [append("live", `${n},`), put(`m${n}`, `${n}`)], producer: { id: "ticker", n } });

// The tests of released data load an archive into its own kind as well.
test.for([KINDS, KINDS.toReversed()])(
  "a backup of %s, made during writes, loads whole into %s",
  { timeout: 180_000 },
  async ([kind, targetKind]) => {
    const source = await startServer(kind);
    const { user, token } = await source.api("POST", "/users", { name: EXACT });
    const id = await source.create({ title: EXACT });
    await source.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "read" });
    await source.write(id, put("exact", EXACT, { data: { [EXACT]: EXACT } }), turn("t", "running"), begin("half"));
    await source.write(id, append("half", "\ud83d"));
    const socket = await TestSocket.open(source.url, bearer(token));
    const { resumeGrant } = await socket.subscribe(id);
    const lines = new ClaudeLines();
    const transcript = Buffer.concat([Buffer.from(lines.chat("quokka", "hello")), randomBytes(200_000)]);
    writeTo(join(source.home, `.claude/projects/-app/${lines.id}.jsonl`), transcript);
    expect((await source.command(["import"])).code).toBe(0);
    const { generation } = (await source.api("PATCH", "/plugins/usage", { enabled: false })).plugin;

    const busy = await source.create();
    await source.write(busy, begin("live"));
    let written = 0;
    let isDone = false;
    const tick = async () => {
      await source.api("POST", `/conversations/${busy}/writes`, tickOf(written + 1));
      written++;
    };
    await tick();
    const writing = (async () => {
      while (!isDone) await tick();
    })();
    const file = join(source.home, "archive.gz");
    const writtenBefore = written;
    const saved = await source.command(["backup", file, "--json"]);
    isDone = true;
    await writing;
    expect(saved).toMatchObject({ code: 0, stderr: "" });
    expect(JSON.parse(saved.stdout)).toMatchObject({ file, rows: { conversations: 3, users: 2 } });
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(readdirSync(source.dataDir).filter((name) => /read-ahead|copy/.test(name))).toEqual([]);

    const target = await newServer(targetKind);
    const loaded = await target.command(["backup", "--load", file, "--keep-credentials"]);
    expect(loaded).toMatchObject({ code: 0, stderr: "" });
    await target.start();

    // The conversation, its messages, its pieces and its producer all stopped at the same write.
    const [live, ...others] = await target.messages(busy);
    const count = others.length;
    expect(count).toBeGreaterThanOrEqual(writtenBefore);
    expect(count).toBeLessThan(written);
    expect(live).toMatchObject({ status: "streaming", text: others.map(({ text }) => `${text},`).join("") });
    const { head, messageCount } = (await target.api("GET", `/conversations/${busy}`)).conversation;
    expect({ head, messageCount }).toEqual({ head: others.at(-1).seq, messageCount: count + 1 });
    expect(await target.api("POST", `/conversations/${busy}/writes`, tickOf(count))).toEqual({ seq: head });
    expect((await target.api("POST", `/conversations/${busy}/writes`, tickOf(count + 1))).seq).toBeGreaterThan(head);

    expect(await target.messages(id)).toEqual(await source.messages(id));
    expect(await target.turns(id)).toEqual(await source.turns(id));
    const { conversation } = await source.api("GET", `/conversations/${id}`);
    const [{ id: hostId }] = (await target.api("GET", "/hosts")).hosts;
    expect(await target.api("GET", `/conversations/${id}`)).toEqual({ conversation: { ...conversation, hostId } });
    const again = await TestSocket.open(target.url, bearer(token));
    expect(await again.subscribe(id, { resumeGrant })).toMatchObject({ disposition: "replay" });

    const root = join(target.home, "restored");
    expect((await target.command(["transcript", "restore", lines.id, "--root", root])).code).toBe(0);
    const [restored] = readdirSync(root, { recursive: true }).filter((path) => path.endsWith(".jsonl"));
    expect(readFileSync(join(root, restored)).equals(transcript)).toBe(true);
    await expect.poll(async () => (await target.api("GET", "/search?q=quokka")).hits).toHaveLength(1);
    const { plugin } = await target.api("PATCH", "/plugins/usage", { enabled: true });
    expect(plugin.generation).toBeGreaterThan(generation);
  },
);

test.for(KINDS)("%s takes one load, with no server on it, and revokes all", { timeout: 180_000 }, async (kind) => {
  const source = await startServer("PostgreSQL");
  const id = await source.create();
  const { token: guests } = await source.api("POST", "/users", { name: "Guest" });
  const { token: scoped } = await source.api("POST", `/conversations/${id}/tokens`, { access: "read" });
  await source.stop("SIGTERM");
  const file = join(source.home, "archive.gz");
  expect(await source.command(["backup", file])).toMatchObject({ code: 0, stderr: "" });

  const target = await startServer(kind);
  const signIn = () => target.request("POST", "/session", { code: /.*sign-in#(\S+)/s.exec(target.log)[1] }, {});
  expect((await signIn()).status).toBe(200);
  const load = () => target.command(["backup", "--load", file]);
  expect(await load()).toMatchObject({ code: 1, stderr: expect.stringMatching(/was not loaded.*Stop/) });
  await target.stop("SIGTERM");
  expect((await load()).code).toBe(0);
  expect(await load()).toMatchObject({ code: 1, stderr: expect.stringContaining("not empty") });
  await target.start();
  expect((await target.api("GET", "/conversations")).conversations).toMatchObject([{ id }]);
  for (const token of [guests, scoped]) {
    expect((await target.request("GET", `/conversations/${id}`, undefined, bearer(token))).status).toBe(401);
  }
  expect((await signIn()).status).toBe(200);
});

test("a backup is the owner's alone, works from afar, and leaves no file unless it is whole and new", async () => {
  const server = await startServer("PostgreSQL");
  const { token } = await server.api("POST", "/users", { name: "Guest" });
  const file = join(server.home, "archive.gz");
  const afar = { REJOIN_URL: server.url, REJOIN_DATABASE_URL: "", REJOIN_DATA_DIR: join(server.home, "elsewhere") };
  const backUp = (env) => server.command(["backup", file], { ...afar, ...env });
  const files = () => readdirSync(server.home).filter((name) => name.startsWith("archive"));

  expect(await backUp({ REJOIN_TOKEN: token })).toMatchObject({ code: 1, stderr: expect.stringContaining("owner") });
  expect(await backUp({ REJOIN_URL: "" })).toMatchObject({ code: 1, stderr: expect.stringContaining("no database") });
  expect(files()).toEqual([]);

  writeFileSync(file, "precious");
  expect(await backUp({ REJOIN_TOKEN: server.token })).toMatchObject({ stderr: expect.stringContaining("exists") });
  expect(readFileSync(file, "utf8")).toBe("precious");
  rmSync(file);

  expect((await backUp({ REJOIN_TOKEN: server.token })).code).toBe(0);
  expect(files()).toEqual(["archive.gz"]);
  expect(existsSync(afar.REJOIN_DATA_DIR)).toBe(false);
  rmSync(file);

  server.expectedErrors = /ctid/;
  // A view cannot be read as a table is, which shows only once the reply has begun.
  await runSql(
    server.env.REJOIN_DATABASE_URL,
    "alter table users rename to kept; create view users as select * from kept",
  );
  expect(await backUp({ REJOIN_TOKEN: server.token })).toMatchObject({ stderr: expect.stringContaining("broke off") });
  expect(files()).toEqual([]);
});

test("a download that has stalled holds no transaction open, and can still be finished", async () => {
  const server = await startServer("PostgreSQL");
  const id = await server.create();
  // More than the sockets' buffers hold, even compressed.
  for (let n = 0; n < 6; n++) await server.write(id, put(`m${n}`, randomBytes(4_000_000).toString("base64")));
  const asked = request(`${server.url}/api/v1/backup`, { method: "POST", headers: bearer(server.token) }).end();
  const [response] = await once(asked, "response");
  expect(response.headers["cache-control"]).toBe("no-store");

  const holders = `
    select from pg_locks where relation = 'credentials'::regclass
    and database = (select oid from pg_database where datname = current_database())`;
  await expect.poll(() => runSql(server.env.REJOIN_DATABASE_URL, holders), { interval: 200 }).toEqual([]);
  expect(response.complete).toBe(false);
  expect(gunzipSync(Buffer.concat(await response.toArray())).toString()).toMatch(/\["end","\w+"\]\n$/);
});
