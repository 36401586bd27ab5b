import { mkdirSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { createDatabase, ManualClock, MockAgent, makeScratchFolder, removeFolder } from "@rejoin/testing";
import { agentRoots, Importer } from "@rejoin/transcripts";
import { expect, onTestFinished } from "vitest";
import { startHost, startServerSide } from "./pair.ts";

export const spooledBytes = ({ home }) =>
  readdirSync(join(home, "spool")).reduce((sum, name) => sum + statSync(join(home, "spool", name)).size, 0);

/** Coding agents on PostgreSQL, in a scratch home whose PATH has only a mock of Claude's adapter. */
export async function startCoding(variables = {}, { isTrusted = true, ...limits } = {}) {
  const home = realpathSync(makeScratchFolder());
  const [bin, workspace] = [join(home, "bin"), join(home, "app")];
  mkdirSync(workspace);
  const agent = await MockAgent.start();
  agent.installAs(bin, "claude-agent-acp");

  const clock = new ManualClock();
  const environment = { home, env: { PATH: bin, HOME: home, ...variables } };
  const url = await createDatabase();
  const server = await startServerSide({ url, clock });
  const { store, backups, hosts, queue, agents } = server;
  const { host, row, wire, quit } = await startHost(server, { clock, environment, ...limits });
  const { coding } = host;
  if (isTrusted) await hosts.sessions.trust(row, workspace);
  onTestFinished(async () => {
    await quit();
    await server.close();
    agent.close();
    removeFolder(home);
  });

  function open(conversationId) {
    const access = { conversationId, userId: "owner" };
    const messages = async () => (await store.readMessages(access, { limit: 200 })).rows;
    const turns = async () => (await store.readTurns(access, { limit: 200 })).rows;
    const lastTurn = async () => (await turns()).findLast(({ startsAfter }) => startsAfter !== null);
    let prompts = 0;
    const chat = {
      ...{ id: conversationId, access, messages, turns, lastTurn },
      conversation: () => store.getConversation(access),
      texts: async () => (await messages()).map(({ text }) => text),
      status: () => coding.status(conversationId),
      async send(text) {
        await hosts.sessions.adopt(await chat.conversation());
        return (await queue.prompt(access, { id: `p${++prompts}`, text })).turnId;
      },
      /** Gives the prompt as the agent got it. */
      prompt: (text) => chat.send(text).then(() => agent.prompts.take()),
      resume: async () => queue.continue(access, (await lastTurn()).id),
      async until(status) {
        await expect.poll(async () => (await lastTurn())?.status).toBe(status);
        await expect.poll(async () => (await chat.status()).process).not.toBe("working");
        return lastTurn();
      },
      async exchange(text, answer) {
        const prompt = await chat.prompt(text);
        prompt.say(answer).finish();
        await chat.until("completed");
        return prompt;
      },
      refusal: (text) => chat.send(text).then(async () => (await chat.until("failed")).error),
      async permission() {
        const find = async () => (await messages()).findLast(({ kind }) => kind === "permission");
        await expect.poll(find).toBeDefined();
        return find();
      },
    };
    return chat;
  }

  const backupApi = { call: (name, input) => host.uplink.call(name, input) };
  // Only here is git looked for.
  const machine = { clock, backupApi, host: "desk", environment: { home, env: { PATH: process.env.PATH } } };
  return {
    ...{
      home,
      bin,
      workspace,
      agent,
      clock,
      url,
      store,
      backups,
      agents,
      hosts,
      host,
      wire,
      coding,
      queue,
      quit,
      open,
    },
    create: async (id = "claude") => open((await store.createConversation("owner", { agent: id, workspace })).id),
    import: () => new Importer(machine).importOnce(agentRoots(environment)),
    list: async () => (await store.listConversations("owner", { limit: 200 })).conversations,
  };
}
