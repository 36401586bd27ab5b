import { systemClock } from "@rejoin/protocol";
import { FaultProxy, TestServer, texts } from "@rejoin/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { RejoinBackend } from "../src/index.ts";

let server;
beforeAll(async () => {
  server = await TestServer.start();
});
afterAll(() => server.destroy());

async function writing(options = {}) {
  const proxy = await FaultProxy.start(server.url);
  onTestFinished(() => proxy.close());
  const id = await server.create();
  const states = [];
  const backend = new RejoinBackend({
    url: proxy.url,
    token: server.token,
    platform: { clock: systemClock, random: () => 0 },
  });
  const turn = backend.startTurn(id, { onStatus: ({ state }) => states.push(state), ...options });
  turn.put({ id: "m", role: "assistant", status: "streaming" });
  turn.append("m", "a");
  await turn.flush();
  const stored = async () => ({ ...(await server.messages(id))[0], turn: (await server.turns(id))[0] });
  return { proxy, id, turn, states, stored };
}

test("appends are batched, and a write whose reply is lost is applied once", async () => {
  const { proxy, turn, states, stored } = await writing();
  proxy.losingReplies = /writes/;
  for (let n = 0; n < 5000; n++) turn.append("m", "b");
  await expect.poll(() => states).toEqual(["retrying"]);
  turn.append("m", "c");
  proxy.restore();
  await turn.end({ usage: { inputTokens: 1, outputTokens: 2 } });
  const ended = { status: "completed", usage: { outputTokens: 2 } };
  expect(await stored()).toMatchObject({ text: `a${"b".repeat(5000)}c`, status: "complete", turn: ended });
  expect(states).toEqual(["retrying", "writing"]);
  expect(proxy.requests.length).toBeLessThan(10);
});

test("Stop fires the signal of a writer that has nothing to say, and it can add no more", async () => {
  const { id, turn, states, stored } = await writing();
  await server.api("POST", `/conversations/${id}/cancel`, { turnId: turn.id });
  await expect.poll(() => turn.signal.reason?.reason).toBe("cancelled");
  turn.append("m", "late");
  await turn.end();
  expect(await stored()).toMatchObject({ text: "a", status: "interrupted", turn: { status: "cancelled" } });
  expect(states).toEqual([]);
});

test("its turn outlasts a killed Rejoin", async () => {
  const { turn, stored } = await writing();
  await server.stop("SIGKILL");
  turn.append("m", "b");
  await server.start();
  await turn.flush();
  expect(await stored()).toMatchObject({ text: "ab", turn: { status: "running" } });
  await turn.end();
});

test("a writer that comes back to find its turn interrupted is told so", async () => {
  const { proxy, id, turn } = await writing();
  proxy.cut();
  await server.write(id, { type: "turn.put", turn: { id: turn.id, status: "interrupted" } });
  turn.append("m", "too late");
  proxy.restore();
  await expect(turn.end()).rejects.toMatchObject({ reason: "interrupted" });
});

test("a backlog that fills stops the turn, and what it holds is still delivered", async () => {
  const { proxy, turn, stored } = await writing({ maxBacklog: 1000 });
  proxy.cut();
  let sent = "a";
  for (; !turn.signal.aborted; sent += "0123456789") turn.append("m", "0123456789");
  expect(sent.length).toBeLessThan(1100);
  proxy.restore();
  await turn.end();
  expect(await stored()).toMatchObject({
    text: sent,
    status: "failed",
    turn: { error: expect.stringContaining("too far ahead") },
  });
});

test("it gives up on an outage that is too long, and says what was lost", async () => {
  const { proxy, turn, states } = await writing({ maxOutageMs: 1 });
  proxy.cut();
  await expect(turn.end()).rejects.toMatchObject({ code: "upstream_failure" });
  expect(states.at(-1)).toBe("lost");
});

test("an op that is refused fails the turn with the cause", async () => {
  const { id, turn, stored } = await writing();
  turn.append("missing", "x");
  await expect(turn.flush()).rejects.toThrow('no message "missing"');
  expect(await stored()).toMatchObject({
    status: "interrupted",
    turn: { status: "failed", error: 'There is no message "missing".' },
  });
  expect(texts(await server.messages(id))).toEqual(["a"]);
});

test("a turn that outgrows its user's quota ends as failed, and says why", async () => {
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  await server.api("PUT", `/users/${user.id}/quota`, { limitBytes: 10_000 });
  const backend = new RejoinBackend({ url: server.url, token });
  const conversationId = (await backend.api.call("createConversation", {})).conversation.id;
  const turn = backend.startTurn(conversationId, { onStatus() {} });
  turn.put({ id: "m", role: "assistant", status: "streaming" });
  await turn.flush();
  turn.append("m", "x".repeat(10_000));
  await expect(turn.flush()).rejects.toMatchObject({ reason: "quota" });
  const { turns } = await backend.api.call("readTurns", { conversationId });
  expect(turns).toMatchObject([{ status: "failed", error: expect.stringContaining("storage") }]);
});
