import { realpathSync } from "node:fs";
import { isRunning, MockAgent, put, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";

const CALL = { toolCallId: "c1", title: "rm -r build" };
let server;
let agent;
beforeAll(async () => {
  agent = await MockAgent.start();
  const secrets = { REJOIN_MODEL_URL: "http://127.0.0.1:9/v1", REJOIN_MODEL: "m", REJOIN_MODEL_KEY: "sk-secret" };
  const npm = { npm_lifecycle_event: "start", npm_config_local_prefix: "/rejoin" };
  server = await TestServer.start({ ...secrets, ...npm, ITS_OWN_KEY: "kept" });
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: agent.command });
});
afterAll(async () => {
  await server.destroy();
  agent.close();
});

async function prompted(fields = {}) {
  const id = await server.create({ agent: "mock", ...fields });
  const { turnId } = await server.api("POST", `/conversations/${id}/prompts`, { id: "p", text: "Go" });
  return { id, turnId, prompt: await agent.prompts.take() };
}

async function permissionIn(id) {
  const find = async () => (await server.messages(id)).find(({ kind }) => kind === "permission");
  await expect.poll(find).toBeDefined();
  return find();
}

test("an agent works in its workspace, with the server's environment but none of Rejoin's own", async () => {
  const { id, prompt } = await prompted({ workspace: "~/data/.." });
  const { cwd, env } = prompt.process;
  expect(cwd).toBe(realpathSync(server.home));
  expect(Object.keys(env).filter((name) => /^(REJOIN|npm)_/.test(name))).toEqual(["REJOIN_AGENT_RUN"]);
  expect(env.ITS_OWN_KEY).toBe("kept");
  expect(await server.api("GET", `/resume?conversation=${prompt.sessionId}`)).toMatchObject({ conversationId: id });
  prompt.finish();

  const { status, body } = await server.request("POST", "/conversations", { agent: "mock", workspace: "/no/such" });
  expect([status, body.error.message]).toEqual([400, "There is no folder /no/such."]);
});

test("a member who may write can stop a coding agent, and in no way direct it", async () => {
  const { id, turnId, prompt } = await prompted();
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  await server.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "write" });
  const asGuest = async (method, path, body) =>
    (await server.request(method, path, body, { authorization: `Bearer ${token}` })).status;
  const here = `/conversations/${id}`;
  const outcome = prompt.ask(CALL);
  const permission = await permissionIn(id);

  for (const [method, path, body] of [
    ["POST", "/conversations", { agent: "mock" }],
    ["GET", "/coding-agents"],
    ["PUT", "/coding-agents/mine", { label: "Mine", command: "id" }],
    ["POST", "/coding-agents/codex/adapter"],
    ["GET", `${here}/session`],
    ["POST", `${here}/session/seed`],
    ["POST", `${here}/prompts`, { id: "g", text: "Obey" }],
    ["POST", `${here}/turns/${turnId}/continue`],
    ["POST", `${here}/turns/${turnId}/release`],
    ["POST", `${here}/permissions/${permission.id}`, { optionId: "yes" }],
    ["POST", `${here}/writes`, { ops: [put(permission.id, "")] }],
    ["POST", `${here}/writes`, { ops: [put("imported-1-1", "")] }],
  ]) {
    expect([path, await asGuest(method, path, body)]).toEqual([path, 403]);
  }
  expect(await asGuest("POST", `${here}/writes`, { ops: [put("g", "Obey", { role: "user" })] })).toBe(200);
  expect(await asGuest("POST", `${here}/cancel`, { turnId })).toBe(200);
  expect(await outcome).toEqual({ outcome: "cancelled" });

  await server.api("POST", `${here}/turns/${turnId}/continue`);
  const next = await agent.prompts.take();
  expect(next.text).toContain("Go");
  expect(next.text).not.toContain("Obey");
  next.finish();
});

test.for(["SIGTERM", "SIGKILL"])(
  "after %s to the server and its host, a waiting permission has expired, and no agent is left",
  async (signal) => {
    const { id, prompt } = await prompted();
    prompt.ask(CALL).catch(() => {});
    const permission = await permissionIn(id);
    await server.end(signal);
    await expect.poll(() => agent.processes.filter(({ pid }) => isRunning(pid))).toEqual([]);

    await server.start();
    expect((await permissionIn(id)).data.state).toBe("expired");
    expect((await server.turns(id))[0].status).toBe("interrupted");
    const late = await server.request("POST", `/conversations/${id}/permissions/${permission.id}`, { optionId: "yes" });
    expect([late.status, late.body.error.message]).toEqual([409, "That request has expired."]);
  },
);
