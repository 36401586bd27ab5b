import { Store } from "@rejoin/store";
import { createDatabase, failTest, ManualClock, MockModel } from "@rejoin/testing";
import { expect, onTestFinished } from "vitest";
import { AgentCatalog, TurnRunner } from "../src/index.ts";

export const KEY = "sk-very-secret";

export const contents = (call) => call.body.messages.map(({ content }) => content);

/** A turn runner on PostgreSQL, with one conversation whose agent is a mock model on loopback. */
export async function startRunner({ url, agent = "model", key = KEY, onError = failTest } = {}) {
  const databaseUrl = url ?? (await createDatabase());
  const model = await MockModel.start();
  onTestFinished(() => model.close());

  async function startProcess() {
    const clock = new ManualClock();
    const store = await Store.open({ location: { url: databaseUrl }, clock, onError });
    const catalog = new AgentCatalog(store.settings, clock, { url: model.url, model: "mock-model", key });
    const runner = await TurnRunner.start({ store, clock, findAgent: (id) => catalog.find(id), onError });
    onTestFinished(async () => {
      await runner.close();
      await store.close();
    });
    return { clock, store, runner };
  }

  const { clock, store, runner } = await startProcess();
  await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  const access = { conversationId: (await store.createConversation("owner", { agent })).id, userId: "owner" };
  const messages = async () => (await store.readMessages(access, { limit: 200 })).rows;
  const turns = async () => (await store.readTurns(access, { limit: 200 })).rows;
  return {
    ...{ databaseUrl, model, clock, store, runner, access, messages, turns, startProcess },
    prompt: async (text) => (await runner.prompt(access, { id: text.replace(/\W/g, "").slice(0, 9), text })).turnId,
    untilTurns: (...statuses) =>
      expect.poll(async () => (await turns()).map(({ status, held }) => (held ? "held" : status))).toEqual(statuses),
    untilSaid: (text) => expect.poll(async () => (await messages()).map((message) => message.text)).toContain(text),
  };
}
