import {
  append,
  begin,
  createDatabase,
  DATABASE_AWAY,
  MockModel,
  TestPostgres,
  TestServer,
  texts,
  turn,
} from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

function tracked(server) {
  onTestFinished(() => server.destroy());
  return server;
}

async function answering(env = {}) {
  const model = await MockModel.start();
  onTestFinished(() => model.close());
  const server = tracked(await TestServer.start({ ...model.env, ...env }));
  const id = await server.create({ agent: "model" });
  for (const text of ["first", "second"]) await server.api("POST", `/conversations/${id}/prompts`, { id: text, text });
  (await model.calls.take()).say("so far");
  await expect.poll(async () => texts(await server.messages(id))).toContain("so far");
  return { server, id };
}

async function expectInterrupted(server, id) {
  expect(await server.turns(id)).toMatchObject([{ status: "interrupted" }, { status: "queued", held: true }]);
  expect(await server.messages(id)).toContainEqual(expect.objectContaining({ text: "so far", status: "interrupted" }));
}

test("a first start makes its database, prints a link that works, and refuses a second server", async () => {
  const server = tracked(new TestServer({ DATABASE_URL: "postgres://127.0.0.1:1/someone-elses" }, ["--port", "0"]));
  await server.start();
  const signIn = (link) => server.request("POST", "/session", { code: new URL(link).hash.slice(1) }, {});
  expect((await signIn(/Sign in: (\S+)/.exec(server.log)[1])).status).toBe(200);
  expect((await signIn((await server.command(["login"])).stdout.trim())).status).toBe(200);

  const second = await server.command(["serve", "--no-open", "--port", "0"]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(`process ${server.pid}`) });
  const remote = await server.command(["login", "--json"], { REJOIN_URL: server.url, REJOIN_TOKEN: server.token });
  expect((await signIn(JSON.parse(remote.stdout).url)).status).toBe(200);

  expect(await server.stop("SIGTERM")).toBe(0);
  expect(await server.command(["login"])).toMatchObject({ code: 1, stderr: expect.stringContaining("No server") });
});

test.each([
  [{ REJOIN_TOKEN: "short" }, "REJOIN_TOKEN must be 32 characters"],
  [{ REJOIN_MODEL_URL: "localhost:11434", REJOIN_MODEL: "m" }, "REJOIN_MODEL_URL must be an http"],
  [{ REJOIN_MODEL_URL: "http://localhost:11434/v1" }, "REJOIN_MODEL must name a model"],
  [{ REJOIN_DATABASE_URL: "postgres://user:hunter2@127.0.0.1:1/none" }, "could not be opened. connect ECONNREFUSED"],
])("%j stops the start, with the cause", async (env, cause) => {
  const { code, stderr } = await tracked(new TestServer()).command(["serve", "--no-open", "--port", "0"], env);
  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stderr).not.toContain("hunter2");
});

test("after a power cut the agent's turn is interrupted and keeps its text, and a writer's is left as it was", async () => {
  const { server, id } = await answering();
  const written = await server.create();
  await server.write(written, turn("t", "running"), begin("m", { turnId: "t" }), append("m", "kept"));
  await server.crash();
  await server.start();
  await expectInterrupted(server, id);
  expect((await server.api("GET", "/interrupted-turns")).turns).toMatchObject([{ conversationId: id }]);
  await server.write(written, append("m", " going"));
  expect(await server.turns(written)).toMatchObject([{ status: "running" }]);
  expect(texts(await server.messages(written))).toEqual(["kept going"]);
});

test.for(["SIGTERM", "SIGKILL"])(
  "on PostgreSQL too, %s to the server and its host interrupts the turn",
  async (signal) => {
    const { server, id } = await answering({ REJOIN_DATABASE_URL: await createDatabase() });
    await server.end(signal);
    await server.start();
    await expectInterrupted(server, id);
  },
);

test("while its database is away the server stays up, says so, and logs nobody's text", async () => {
  const postgres = await TestPostgres.start();
  onTestFinished(() => postgres.destroy());
  const server = tracked(await TestServer.start({ REJOIN_DATABASE_URL: postgres.url }));
  const id = await server.create();
  const write = () => server.request("POST", `/conversations/${id}/writes`, { ops: [begin("m", { text: "private" })] });
  const health = () =>
    Promise.all(["healthz", "readyz"].map(async (path) => (await fetch(`${server.url}/${path}`)).status));

  server.expectedErrors = DATABASE_AWAY;
  await postgres.crash();
  expect(await write()).toMatchObject({ status: 503, body: { error: { code: "upstream_failure", retryable: true } } });
  expect(await health()).toEqual([200, 503]);
  await postgres.start();
  expect([(await write()).status, await health()]).toEqual([200, [200, 200]]);
  expect(server.log).toContain("The database is unavailable");
  expect(server.log).not.toContain("private");
});
