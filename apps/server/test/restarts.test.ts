import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { isRunning, MockAgent, MockModel, TestServer, texts } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { withPanes } from "./pane-rig.ts";

let server, agent, model;
beforeAll(async () => {
  [agent, model] = await Promise.all([MockAgent.start(), MockModel.start()]);
  server = await TestServer.start(model.env);
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: agent.command });
});
afterAll(async () => {
  await server.destroy("SIGTERM");
  agent.close();
  model.close();
});

async function prompted(agentId) {
  const id = await server.create({ agent: agentId });
  await server.api("POST", `/conversations/${id}/prompts`, { id: "p", text: "Go" });
  const answer = await (agentId === "model" ? model.calls : agent.prompts).take();
  const untilSaid = (text) => expect.poll(async () => texts(await server.messages(id))).toContain(text);
  const untilTurn = (status) => expect.poll(() => server.turns(id)).toMatchObject([{ status }]);
  return { id, answer, untilSaid, untilTurn };
}

const ownHost = async () => (await server.api("GET", "/hosts")).hosts[0];

test("answers, a permission and a terminal all go on through a killed server", async () => {
  const [chat, work] = [await prompted("model"), await prompted("mock")];
  const app = await withPanes(server);
  const paneId = await app.open("main");
  await (await app.view(paneId)).run("kept=variable; echo scroll''back");
  for (const { answer, untilSaid } of [chat, work]) {
    answer.say("one ");
    await untilSaid("one ");
  }
  const { hostPid } = server;

  await server.stop("SIGKILL");
  chat.answer.say("two").finish();
  const outcome = work.answer.say("two").ask({ toolCallId: "c", title: "rm -r build" });
  await server.start();

  await chat.untilTurn("completed");
  const findRequest = async () => (await server.messages(work.id)).find(({ kind }) => kind === "permission");
  await expect.poll(findRequest).toBeDefined();
  await server.api("POST", `/conversations/${work.id}/permissions/${(await findRequest()).id}`, { optionId: "yes" });
  expect(await outcome).toMatchObject({ optionId: "yes" });
  work.answer.finish();
  await work.untilTurn("completed");
  for (const { untilSaid } of [chat, work]) await untilSaid("one two");
  const viewer = await app.view(paneId);
  await viewer.run("echo $kept");
  await viewer.shows(/scrollback.*\nvariable/s);
  expect(server.hostPid).toBe(hostPid);
});

test("a host does not talk to whoever takes a killed server's port", async () => {
  const { answer, untilSaid } = await prompted("model");
  await server.stop("SIGKILL");
  const heard = [];
  const squatter = createServer().on("connection", (socket) => heard.push(socket.destroy()));
  await new Promise((resolve) => squatter.listen(new URL(server.url).port, "127.0.0.1", resolve));
  // Its next dial would find the squatter. Another server on the folder shows that it has dialled since.
  const { url } = server;
  server.url = "";
  answer.say("still here").finish();
  await server.start();
  await untilSaid("still here");
  squatter.close();
  expect([heard, server.url === url]).toEqual([[], false]);
});

test("a host that dies is started again at once, and its turn keeps all that was spooled", async () => {
  const { id, answer, untilSaid, untilTurn } = await prompted("mock");
  answer.say("so far");
  await untilSaid("so far");
  process.kill(server.hostPid, "SIGKILL");
  await untilTurn("interrupted");
  await expect.poll(() => isRunning(answer.process.pid)).toBe(false);
  const { turns } = await server.api("GET", "/interrupted-turns");
  expect(turns).toMatchObject([{ conversationId: id }]);
  await server.api("POST", `/conversations/${id}/turns/${turns[0].turnId}/continue`);
  expect((await server.api("GET", "/interrupted-turns")).turns).toEqual([]);
  (await agent.prompts.take()).finish();
});

test("a host with old settings is replaced once nothing runs in it, or when the owner says", async () => {
  await server.stop("SIGTERM");
  await server.start();
  const { answer, untilTurn } = await prompted("model");
  const first = server.hostPid;
  await server.stop("SIGKILL");
  server.env.SOME_KEY = "new";
  await server.start();
  expect([await ownHost(), server.hostPid]).toMatchObject([{ online: true, outdated: true }, first]);
  answer.say("Done").finish();
  await untilTurn("completed");
  await expect.poll(ownHost).toMatchObject({ online: true, outdated: false });

  const work = await prompted("mock");
  expect([work.answer.process.env.SOME_KEY, isRunning(first)]).toEqual(["new", false]);
  await server.api("POST", `/hosts/${(await ownHost()).id}/restart`);
  await work.untilTurn("interrupted");
});

test("rejoin restart replaces the server under running work, again and again, and a quit then leaves nothing", async () => {
  const { answer, untilSaid } = await prompted("mock");
  const { hostPid } = server;
  const serverPid = () => JSON.parse(readFileSync(join(server.dataDir, "server.json"), "utf8")).pid;
  const pids = [serverPid()];
  for (const text of ["a", "ab"]) {
    expect(await server.command(["restart"])).toMatchObject({ code: 0, stderr: "" });
    answer.say(text.at(-1));
    await untilSaid(text);
    pids.push(serverPid());
  }
  expect([new Set(pids).size, server.hostPid]).toEqual([3, hostPid]);

  expect(await server.stop("SIGTERM")).toBe(0);
  expect([...pids, hostPid, answer.process.pid].filter(isRunning)).toEqual([]);
});
