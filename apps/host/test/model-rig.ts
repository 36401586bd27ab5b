import { createDatabase, failTest, ManualClock, MockModel, makeScratchFolder, removeFolder } from "@rejoin/testing";
import { expect, onTestFinished } from "vitest";
import { startHost, startServerSide } from "./pair.ts";

export const KEY = "sk-very-secret";

export const contents = (call) => call.body.messages.map(({ content }) => content);

/** A server and its host on PostgreSQL, with one conversation whose agent is a mock model on loopback. */
export async function startModel({ url, agent = "model", key = KEY, onError = failTest } = {}) {
  const databaseUrl = url ?? (await createDatabase());
  const model = await MockModel.start();
  onTestFinished(() => model.close());

  async function startProcess(name, home = makeScratchFolder()) {
    const clock = new ManualClock();
    const server = await startServerSide({
      url: databaseUrl,
      clock,
      name,
      onError,
      model: { url: model.url, model: "mock-model", key },
    });
    const host = await startHost(server, { clock, onError, environment: { home, env: {} } });
    onTestFinished(async () => {
      await host.quit();
      await server.close();
      removeFolder(home);
    });
    return { ...server, ...host, clock, home };
  }

  const first = await startProcess("desk");
  const { store, queue } = first;
  const access = { conversationId: (await store.createConversation("owner", { agent })).id, userId: "owner" };
  const messages = async () => (await store.readMessages(access, { limit: 200 })).rows;
  const turns = async () => (await store.readTurns(access, { limit: 200 })).rows;
  return {
    ...first,
    ...{ databaseUrl, model, access, messages, turns, startProcess },
    prompt: async (text) => (await queue.prompt(access, { id: text.replace(/\W/g, "").slice(0, 9), text })).turnId,
    untilTurns: (...statuses) =>
      expect.poll(async () => (await turns()).map(({ status, held }) => (held ? "held" : status))).toEqual(statuses),
    untilSaid: (text) => expect.poll(async () => (await messages()).map((message) => message.text)).toContain(text),
  };
}
