import { RejoinBackend } from "@rejoin/client";
import { nodePlatform } from "@rejoin/client/node";
import { createDatabase, Inbox, TestServer } from "@rejoin/testing";
import { AbstractChat, createUIMessageStreamResponse, DefaultChatTransport } from "ai";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { RejoinChatTransport, recordChat } from "../src/index.ts";

let server;
let rejoin;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
  rejoin = new RejoinBackend(server);
});
afterAll(() => server.destroy());

/** The AI SDK's own chat, with no React. */
class Chat extends AbstractChat {
  constructor(options) {
    const state = {
      status: "ready",
      messages: [],
      snapshot: (value) => structuredClone(value),
      pushMessage: (message) => state.messages.push(structuredClone(message)),
      replaceMessage: (index, message) => state.messages.splice(index, 1, structuredClone(message)),
    };
    const heard = [];
    const note = (kind) => (event) =>
      void heard.push(plain({ kind, event: event.toolCall?.toolCallId ?? event.finishReason ?? event.data }));
    super({ ...options, state, onData: note("data"), onToolCall: note("tool"), onFinish: note("finish") });
    this.heard = heard;
  }
}

const plain = (value) => JSON.parse(JSON.stringify(value));

/** One app through Rejoin. `stepwise` has each chunk committed by itself, and otherwise they all come at once. */
function throughRejoin(id, answer, link = (send) => send()) {
  const transport = new RejoinChatTransport({
    url: server.url,
    platform: nodePlatform,
    getToken: (chatId) => rejoin.createToken(chatId),
    fetch: (_, { body }) => link(() => recordChat(rejoin, JSON.parse(body), answer)),
  });
  const followed = transport.follow(id);
  onTestFinished(followed.hold());
  return {
    chat: new Chat({ id, transport }),
    stored: () => plain(followed.state.messages?.map(({ message }) => message) ?? []),
  };
}

const newId = () => crypto.randomUUID();
const text = (id, ...deltas) => [
  { type: "text-start", id },
  ...deltas.map((delta) => ({ type: "text-delta", id, delta })),
  { type: "text-end", id },
];
const step = (...chunks) => [{ type: "start-step" }, ...chunks.flat(), { type: "finish-step" }];
const reply = (messageId, ...chunks) => [
  { type: "start", messageId },
  ...chunks.flat(),
  { type: "finish", finishReason: "stop" },
];
const call = (toolCallId, more) => ({
  type: "tool-input-available",
  toolCallId,
  toolName: "look",
  input: { at: toolCallId },
  ...more,
});

const EVERY_KIND = [
  { type: "start", messageId: "a 1/ü", messageMetadata: { model: "m", usage: { in: 1 } } },
  ...step(
    { type: "reasoning-start", id: "0" },
    { type: "reasoning-delta", id: "0", delta: "Hm\0" },
    { type: "reasoning-end", id: "0", providerMetadata: { p: { signature: "s" } } },
    { type: "text-start", id: "0" },
    { type: "text-delta", id: "0", delta: "One \ud83d" },
    { type: "data-progress", id: "p", data: 1 },
    { type: "text-delta", id: "0", delta: "\ude00" },
    { type: "text-end", id: "0" },
    { type: "tool-input-start", toolCallId: "c1", toolName: "look", title: "Look" },
    { type: "tool-input-delta", toolCallId: "c1", inputTextDelta: '{"at":' },
    { type: "tool-input-delta", toolCallId: "c1", inputTextDelta: '"c1"}' },
    call("c1", { providerMetadata: { p: { id: 1 } } }),
    { type: "tool-output-available", toolCallId: "c1", output: "half", preliminary: true },
    { type: "tool-output-available", toolCallId: "c1", output: { seen: [1, null] } },
    call("c2", { dynamic: true, providerExecuted: true }),
    { type: "tool-output-error", toolCallId: "c2", errorText: "No luck" },
    { type: "tool-input-error", toolCallId: "c4", toolName: "look", input: { at: 4 }, errorText: "Bad", dynamic: true },
    { type: "tool-input-error", toolCallId: "c3", toolName: "look", input: "{oops", errorText: "Bad input" },
  ),
  ...step(
    text("0", "Two"),
    { type: "file", mediaType: "image/png", url: "data:image/png;base64,AAAA" },
    { type: "source-url", sourceId: "s1", url: "https://example.com", title: "Example" },
    { type: "source-document", sourceId: "s2", mediaType: "text/plain", title: "Notes" },
    { type: "data-progress", id: "p", data: 2 },
    { type: "data-note", data: { kept: true } },
    { type: "data-toast", data: "passing", transient: true },
    call("page"),
    ...["yes", "no"].flatMap((id) => [call(id), { type: "tool-approval-request", toolCallId: id, approvalId: id }]),
  ),
  { type: "finish", finishReason: "tool-calls", messageMetadata: { usage: { out: 2 } } },
];
const AFTER_APPROVALS = reply(
  undefined,
  { type: "tool-output-available", toolCallId: "yes", output: "done" },
  { type: "tool-output-denied", toolCallId: "no" },
  step(text("0", "Three")),
);
const FILE = { type: "file", mediaType: "text/plain", filename: "a.txt", url: "data:text/plain;base64,aGk=" };

const STORY = [
  [
    (chat) => chat.sendMessage({ id: "u1", parts: [FILE, { type: "text", text: "Hi" }], metadata: { n: 1 } }),
    EVERY_KIND,
  ],
  [
    async (chat) => {
      await chat.addToolOutput({ toolCallId: "page", output: "from the page" });
      await chat.addToolApprovalResponse({ id: "yes", approved: true });
      await chat.addToolApprovalResponse({ id: "no", approved: false, reason: "Too risky" });
      await chat.sendMessage();
    },
    AFTER_APPROVALS,
  ],
  [
    (chat) => chat.sendMessage({ id: "u2", parts: [{ type: "text", text: "More" }] }),
    reply("a2", text("0", "First try")),
  ],
  [(chat) => chat.regenerate(), reply("a2", text("0", "Second try"))],
  [(chat) => chat.sendMessage({ text: "Edited", messageId: "u2" }), reply("a3", text("0", "To the edit"))],
  [(chat) => chat.regenerate({ messageId: "a 1/ü" }), reply("a4", text("0", "Afresh"))],
];

describe.each([
  ["at once", async () => {}],
  ["one by one", (id) => server.api("GET", `/conversations/${id}`)],
])("with chunks that come %s", (_, between) => {
  test("the page and the store both end with what the AI SDK's own transport gives", async () => {
    const id = newId();
    let chunks;
    const direct = new Chat({
      transport: new DefaultChatTransport({
        fetch: async () => createUIMessageStreamResponse({ stream: ReadableStream.from(structuredClone(chunks)) }),
      }),
    });
    const { chat, stored } = throughRejoin(id, () =>
      ReadableStream.from(
        (async function* () {
          for (const chunk of structuredClone(chunks)) yield await between(id).then(() => chunk);
        })(),
      ),
    );
    for (const [act, answer] of STORY) {
      chunks = answer;
      await Promise.all([act(direct), act(chat)]);
      expect([direct.error, chat.error]).toEqual([undefined, undefined]);
      expect(plain(chat.messages)).toEqual(plain(direct.messages));
      expect(stored()).toEqual(plain(direct.messages));
    }
    // A data part that is replaced at once may be heard only as it ends up.
    const lasting = ({ heard }) =>
      heard
        .filter(({ event }) => event !== 1)
        .map(JSON.stringify)
        .sort();
    expect(lasting(chat)).toEqual(lasting(direct));
  });
});

describe("a live answer", () => {
  async function begun() {
    const id = newId();
    const answers = new Inbox();
    const answer = (signal) => new ReadableStream({ start: (output) => answers.push({ output, signal }) });
    const app = throughRejoin(id, answer);
    const sent = app.chat.sendMessage({ text: "Go" });
    const { output, signal } = await answers.take();
    for (const chunk of text("0", "Begun").slice(0, -1)) output.enqueue(chunk);
    await expect.poll(() => app.chat.lastMessage.parts[0]?.text).toBe("Begun");
    return { ...app, id, sent, output, signal, answer, answers };
  }

  test("is resumed by another chat with no text doubled, though it resumes twice, and is stopped from there", async () => {
    const { id, chat, sent, output, signal, answer } = await begun();
    const other = throughRejoin(id, answer).chat;
    void other.resumeStream();
    await expect.poll(() => other.status).toBe("streaming");
    const resumed = other.resumeStream();
    output.enqueue({ type: "text-delta", id: "0", delta: " and on" });
    await expect.poll(() => other.messages.map(({ parts }) => parts[0]?.text)).toEqual(["Begun and on"]);
    expect(signal.aborted).toBe(false);

    await Promise.all([other.stop(), resumed, sent]);
    await expect.poll(() => signal.aborted).toBe(true);
    expect([chat.status, chat.lastMessage.parts[0].text]).toEqual(["ready", "Begun and on"]);
  });

  test("that fails says why, and keeps its text", async () => {
    const { chat, sent, output, stored } = await begun();
    output.enqueue({ type: "error", errorText: "The model is overloaded." });
    output.close();
    await sent;
    expect(chat.error.message).toBe("The model is overloaded.");
    expect(stored().at(-1).parts).toEqual([{ type: "text", text: "Begun", state: "done" }]);
  });

  test("is not deleted or rewritten by a page that is out of date", async () => {
    const { id, chat, sent, output, stored, answer, answers } = await begun();
    output.close();
    await sent;
    const stale = throughRejoin(id, answer).chat;
    stale.messages = [{ ...chat.lastMessage, parts: [{ type: "text", text: "Forged" }] }];
    const second = stale.sendMessage({ text: "Late" });
    (await answers.take()).output.close();
    await second;
    await expect.poll(() => stored().map(({ parts }) => parts[0].text)).toEqual(["Go", "Begun", "Late"]);
  });
});

test.each([
  [{ id: "not/an/id", messages: [] }, 400, "body.id"],
  [{ id: "c1", messages: [{ id: "u", role: "user" }] }, 400, "body.messages[0].parts"],
  [
    { id: "c2", messages: [{ id: "u", role: "user", parts: [{ ...FILE, url: "x".repeat(9e6) }] }] },
    413,
    "the limit is",
  ],
])("a request that cannot be stored is refused, and spends no model call (%#)", async (body, status, words) => {
  const response = await recordChat(rejoin, body, () => expect.unreachable(), { onStatus() {} });
  expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(words)]);
});

describe("two pages", () => {
  const ASKING = reply(
    "a1",
    step(text("0", "Before"), call("t"), { type: "tool-approval-request", toolCallId: "t", approvalId: "t" }),
  );
  const DONE = reply(
    undefined,
    { type: "tool-output-available", toolCallId: "t", output: "ran" },
    step(text("0", "After")),
  );
  const approve = async (chat) => {
    await chat.addToolApprovalResponse({ id: "t", approved: true });
    await chat.sendMessage();
  };
  const textsOf = (messages) => messages.map(({ parts }) => parts.flatMap((part) => part.text ?? []).join());

  async function bothAsked(answers, link) {
    const id = newId();
    const queue = [ReadableStream.from(ASKING), ...answers];
    const [first, second] = [throughRejoin(id, () => queue.shift(), link), throughRejoin(id, () => queue.shift())];
    await first.chat.sendMessage({ text: "Go" });
    second.chat.messages = plain(first.chat.messages);
    return { a: first.chat, b: second.chat, stored: first.stored, queue };
  }

  test.each([
    ["at once", (a, b) => Promise.all([approve(a), approve(b)])],
    ["one after the other", (a, b) => approve(a).then(() => approve(b))],
  ])("that approve %s run the tool once", async (_, both) => {
    const { a, b, queue, stored } = await bothAsked([ReadableStream.from(DONE), ReadableStream.from(DONE)]);
    await both(a, b);
    expect([queue.length, [a.status, b.status].sort()]).toEqual([1, ["error", "ready"]]);
    await expect.poll(() => textsOf(stored())).toEqual(["Go", "Before,After"]);
  });

  test("do not bring back an answer that one has regenerated", async () => {
    const { a, b, stored } = await bothAsked(["a2", "a3"].map((id) => ReadableStream.from(reply(id, text("0", id)))));
    await a.regenerate();
    await b.sendMessage({ text: "Next" });
    await expect.poll(() => textsOf(stored())).toEqual(["Go", "a2", "Next", "a3"]);
  });

  test.each([
    ["regenerates", (chat) => chat.regenerate()],
    ["regenerates a named answer", (chat) => chat.regenerate({ messageId: "a1" })],
    ["edits its prompt", (chat) => chat.sendMessage({ text: "Edited", messageId: chat.messages[0].id })],
  ])("keep newer history when the one that is out of date %s", async (_, goBack) => {
    const answers = ["a2", "a3"].map((id) => ReadableStream.from(reply(id, text("0", id))));
    const { a, b, stored, queue } = await bothAsked(answers);
    await a.sendMessage({ text: "Newer" });
    await goBack(b);
    expect([b.error?.message, queue.length]).toEqual([expect.stringContaining("has changed"), 1]);
    await expect.poll(() => textsOf(stored())).toEqual(["Go", "Before", "Newer", "a2"]);
  });

  test("keep an exchange that the other has put in between, and an answer that it has regenerated", async () => {
    const answers = ["a2", "a3", "a4", "a5"].map((id) => ReadableStream.from(reply(id, text("0", id))));
    const { a, b, stored } = await bothAsked(answers);
    await b.sendMessage({ text: "From b" });
    await a.sendMessage({ text: "From a" });
    await a.regenerate({ messageId: "a1" });
    expect(a.error?.message).toContain("has changed");
    await expect.poll(() => textsOf(stored())).toEqual(["Go", "Before", "From b", "a2", "From a", "a3"]);

    const again = await bothAsked(["b2", "b3"].map((id) => ReadableStream.from(reply(id, text("0", id)))));
    await again.b.regenerate();
    await again.a.regenerate();
    expect(again.a.error?.message).toContain("has changed");
    await expect.poll(() => textsOf(again.stored())).toEqual(["Go", "b2"]);
  });

  test("resume after a lost reply with no text doubled", async () => {
    let posts = 0;
    const link = async (send) => {
      const response = await send();
      if (++posts === 2) throw new TypeError("Failed to fetch");
      return response;
    };
    const endless = new ReadableStream({ start: (output) => DONE.slice(0, -1).map((chunk) => output.enqueue(chunk)) });
    const { a, stored } = await bothAsked([endless], link);
    await approve(a);
    await expect.poll(() => textsOf(stored())).toEqual(["Go", "Before,After"]);
    const resumed = a.resumeStream();
    await expect.poll(() => textsOf(a.messages).join()).toContain("After");
    expect(textsOf(a.messages)).toEqual(["Go", "Before,After"]);
    await Promise.all([a.stop(), resumed]);
  });
});

test("what the backend throws stays out of the page", async () => {
  const { chat } = throughRejoin(
    newId(),
    () => new ReadableStream({ pull: (output) => output.error(new Error("db password")) }),
  );
  await chat.sendMessage({ text: "Go" });
  expect(chat.error.message).toBe("The answer could not be made.");
});

test("a message has the id that the backend gives it, even after its first part", async () => {
  const chunks = [{ type: "data-note", data: 1 }, ...reply("theirs", text("0", "Hi"))];
  const { chat, stored } = throughRejoin(newId(), () => ReadableStream.from(chunks));
  await chat.sendMessage({ text: "Go" });
  expect(stored().at(-1)).toMatchObject({ id: "theirs", parts: [{ data: 1 }, { text: "Hi" }] });
});

test("Stop does not wait for a request that hangs, and ends its turn when that begins", async () => {
  const [held, signals] = [new Inbox(), []];
  const link = (send) => new Promise((resolve) => held.push(() => resolve(send())));
  const { chat } = throughRejoin(newId(), (signal) => signals.push(signal) && new ReadableStream(), link);
  const sent = chat.sendMessage({ text: "Go" });
  const release = await held.take();
  await Promise.all([chat.stop(), sent]);
  release();
  await expect.poll(() => signals[0]?.aborted).toBe(true);
});

test("a chat that was let go is read afresh, and one that the app refuses a token for says so", async () => {
  const id = newId();
  let isAllowed = true;
  const getToken = async () => (isAllowed ? rejoin.createToken(id) : null);
  const transport = new RejoinChatTransport({ url: server.url, platform: nodePlatform, getToken });
  expect(await transport.reconnectToStream({ chatId: id })).toBeNull();
  const turn = rejoin.startTurn(id);
  await turn.flush();
  await (await transport.reconnectToStream({ chatId: id })).cancel();
  await turn.end();
  isAllowed = false;
  await expect(transport.reconnectToStream({ chatId: id })).rejects.toThrow("no longer be reached");
});
