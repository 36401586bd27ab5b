import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Backups, Imports } from "@rejoin/backups";
import { routes } from "@rejoin/protocol";
import { Store } from "@rejoin/store";
import { createDatabase, failTest, ManualClock, MockAgent, makeScratchFolder, removeFolder } from "@rejoin/testing";
import { agentRoots, Importer } from "@rejoin/transcripts";
import { expect, onTestFinished } from "vitest";
import { AgentCatalog, CodingAgents, TurnRunner } from "../src/index.ts";

/** Coding agents on PostgreSQL, in a scratch home whose PATH has only a mock of Claude's adapter. */
export async function startCoding(variables = {}, { isTrusted = true } = {}) {
  const home = realpathSync(makeScratchFolder());
  const [bin, workspace] = [join(home, "bin"), join(home, "app")];
  mkdirSync(workspace);
  const agent = await MockAgent.start();
  agent.installAs(bin, "claude-agent-acp");

  const clock = new ManualClock();
  const environment = { home, env: { PATH: bin, HOME: home, ...variables } };
  const common = { clock, environment, host: "desk", onError: failTest };
  const store = await Store.open({ ...common, location: { url: await createDatabase() } });
  await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  const backups = await Backups.open({ ...common, store, ownerId: "owner" });
  // Only here is git looked for.
  const machine = { ...common, environment: { home, env: { PATH: process.env.PATH } } };
  const imports = new Imports({ ...machine, backups, store });
  const coding = new CodingAgents({ ...common, store, backups: imports, adaptersFolder: join(home, "adapters") });
  if (isTrusted) await coding.trust.grant(workspace);
  const catalog = new AgentCatalog(store.settings, clock, null, coding);
  const runner = await TurnRunner.start({ ...common, store, findAgent: (id) => catalog.find(id) });
  onTestFinished(async () => {
    await runner.close();
    await coding.close();
    await backups.close();
    await store.close();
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
        await coding.adopt(await chat.conversation());
        return (await runner.prompt(access, { id: `p${++prompts}`, text })).turnId;
      },
      /** Gives the prompt as the agent got it. */
      prompt: (text) => chat.send(text).then(() => agent.prompts.take()),
      resume: async () => runner.continue(access, (await lastTurn()).id),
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

  const vault = { call: async (name, input) => imports.handlers[name](routes[name].input.parse(input)) };
  return {
    ...{ home, bin, workspace, agent, clock, store, backups, coding, runner, open },
    create: async (id = "claude") => open((await store.createConversation("owner", { agent: id, workspace })).id),
    import: () => new Importer({ ...machine, vault }).importOnce(agentRoots(environment)),
    list: async () => (await store.listConversations("owner", { limit: 200 })).conversations,
  };
}
