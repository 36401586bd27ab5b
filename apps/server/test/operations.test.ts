import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createDatabase, put, runSql, TestPostgres, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect, metric } from "./cluster.ts";

async function start(env) {
  const server = await TestServer.start(env);
  onTestFinished(() => server.destroy());
  return server;
}

// For the tests that leave their server running.
let shared;
beforeAll(async () => {
  shared = await TestServer.start();
});
afterAll(() => shared.destroy());

async function doctor(server, env) {
  const { code, stdout } = await server.command(["doctor", "--json"], env);
  return { code, ...Object.fromEntries(JSON.parse(stdout).checks.map(({ name, ...found }) => [name, found])) };
}

test("metrics count what happens, name no conversation, and are the owner's alone", async () => {
  const id = await shared.create({ id: "telltale" });
  const before = await metric(shared, "rejoin_writes_total");
  await shared.write(id, put("m", "hello"));
  await (await connect(shared)).subscribe(id, { resumeGrant: "stale" });
  const route = '{method="POST",route="/api/v1/conversations/:conversationId/writes",status="200"}';
  expect(await metric(shared, `rejoin_http_request_seconds_count${route}`)).toBe(1);
  expect(await metric(shared, "rejoin_writes_total")).toBe(before + 1);
  expect(await metric(shared, "rejoin_subscriptions")).toBe(1);
  expect(await metric(shared, 'rejoin_subscribes_total{disposition="replaced",reason="forged"}')).toBe(1);

  await shared.request("GET", "/telltale");
  const read = (token) => fetch(`${shared.url}/api/v1/metrics`, { headers: { authorization: `Bearer ${token}` } });
  expect(await (await read(shared.token)).text()).not.toContain("telltale");
  expect((await read((await shared.api("POST", "/users", { name: "Guest" })).token)).status).toBe(403);
});

test("an idle connection is kept for longer than a proxy would reuse it", async () => {
  const { headers } = await fetch(`${shared.url}/readyz`);
  expect(Number(/timeout=(\d+)/.exec(headers.get("keep-alive"))[1])).toBeGreaterThan(120);
});

test("even at its most talkative, the log is JSON with no content or token in it", async () => {
  const url = await createDatabase();
  const server = await start({ REJOIN_DATABASE_URL: url, REJOIN_LOG_LEVEL: "debug" });
  server.log = "";
  const id = await server.create({ title: "private title" });
  await server.api("GET", "/search?q=private");
  await server.request("POST", `/conversations/${id}/writes`, '{"ops": private');
  server.expectedErrors = /22P02/;
  // The database's own message then quotes the text.
  await runSql(url, "alter table messages add check (text::int > 0)");
  await server.request("POST", `/conversations/${id}/writes`, { ops: [put("m", "private text")] });
  await server.stop("SIGTERM");

  await expect.poll(() => server.log).toContain("stopped");
  const lines = server.log
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ msg: "request", route: "/api/v1/search", status: 200 }));
  expect(lines).toContainEqual(expect.objectContaining({ code: "22P02" }));
  for (const secret of ["private", server.token]) expect(server.log).not.toContain(secret);
});

test("doctor passes a sound server, and says when none is running", async () => {
  const server = await start();
  expect(await doctor(server)).toMatchObject({ code: 0, Server: { state: "ok" }, Database: { state: "ok" } });
  await server.stop("SIGTERM");
  expect(await doctor(server)).toMatchObject({ code: 0, Server: { state: "warning" }, Database: { state: "ok" } });
});

test("doctor fails a mistyped data folder, and leaves nothing there", async () => {
  const mistyped = `${shared.dataDir}-typo`;
  const { code, stdout } = await shared.command(["doctor", "--data-dir", mistyped]);
  expect([code, existsSync(mistyped)]).toEqual([1, false]);
  expect(stdout).toContain(`There is no database in ${mistyped}`);
});

test("doctor fails a database that can lose commits, and one that cannot be opened", async () => {
  const postgres = await TestPostgres.start("synchronous_commit=off");
  onTestFinished(() => postgres.destroy());
  const { url } = postgres;
  const server = await start({ REJOIN_DATABASE_URL: url });
  expect(await doctor(server)).toMatchObject({
    code: 1,
    Database: { state: "failure", detail: expect.stringContaining("Turn on synchronous_commit") },
    Hints: { state: "ok" },
    Gateways: { state: "ok" },
  });
  await server.stop("SIGTERM");
  expect(await doctor(server, { REJOIN_DATABASE_URL: `${url}_gone` })).toMatchObject({
    code: 1,
    Server: { state: "failure", detail: expect.stringContaining("does not exist") },
  });
});

test("doctor warns once a lone import is the last that anything was backed up", async () => {
  await shared.api("POST", "/imports/reports", {
    host: "laptop",
    progress: null,
    failed: [],
    failedCount: 0,
    checked: true,
  });
  expect((await doctor(shared)).Transcripts).toEqual({ state: "ok", detail: expect.stringContaining("on laptop") });
  await shared.advanceClock(3_600_000);
  expect((await doctor(shared)).Transcripts).toMatchObject({ state: "warning" });
});

test("commands name a bad REJOIN_URL or token, and outlive an address that a power cut has emptied", async () => {
  const server = await start();
  const stderrOf = async (args, env) => (await server.command(args, env)).stderr;
  const archive = ["backup", join(server.home, "all.gz")];
  expect(await stderrOf(archive, { REJOIN_URL: "localhost:4280", REJOIN_TOKEN: "x" })).toContain("REJOIN_URL must");
  for (const args of [archive, ["login"]]) {
    expect(await stderrOf(args, { REJOIN_URL: server.url, REJOIN_TOKEN: "x" })).toContain("refused REJOIN_TOKEN");
  }
  await server.stop("SIGKILL");
  expect(await stderrOf(["login"])).toContain("No server is running");
  writeFileSync(join(server.dataDir, "server.json"), "");
  expect(await stderrOf(["login"])).toContain("No server is running");
  expect(await server.command(["tree"])).toMatchObject({ code: 0, stderr: "" });
  expect(await stderrOf(["tree", "--data-dir", join(server.home, "mistyped")])).toContain("There is no database in");
});
