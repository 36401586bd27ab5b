import { RejoinChatTransport, recordChat } from "@rejoin/ai-sdk";
import { nodePlatform } from "@rejoin/client/node";
import { Inbox } from "@rejoin/testing";
import { describe, expect, test } from "vitest";
import { newId, plain, startRejoin, testRoundTrip } from "./chats.ts";
import { AFTER_APPROVALS, call, EVERY_KIND, FILE, reply, step, text } from "./chunks.ts";

const rejoin = startRejoin();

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

testRoundTrip(rejoin, STORY);

describe("a live answer", () => {
  async function begun() {
    const id = newId();
    const answers = new Inbox();
    const answer = (signal) => new ReadableStream({ start: (output) => answers.push({ output, signal }) });
    const app = rejoin.openPage(id, answer);
    const sent = app.chat.sendMessage({ text: "Go" });
    const { output, signal } = await answers.take();
    for (const chunk of text("0", "Begun").slice(0, -1)) output.enqueue(chunk);
    await expect.poll(() => app.chat.lastMessage.parts[0]?.text).toBe("Begun");
    return { ...app, id, sent, output, signal, answer, answers };
  }

  test("is resumed by another chat with no text doubled, though it resumes twice, and is stopped from there", async () => {
    const { id, chat, sent, output, signal, answer } = await begun();
    const other = rejoin.openPage(id, answer).chat;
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

  test("goes on when its page leaves the chat, though useChat then aborts its request", async () => {
    const { chat, followed, output, stored } = await begun();
    const aborted = chat.stop();
    followed.excuseAborts();
    await aborted;
    await rejoin.backend.readMessages(chat.id);
    for (const chunk of text("0", " and on").slice(1)) output.enqueue(chunk);
    output.close();
    await expect.poll(() => followed.state.turns.map(({ status }) => status)).toEqual(["completed"]);
    expect(stored().at(-1).parts[0].text).toBe("Begun and on");
  });

  test("gives its page the result of a tool whose name was repaired", async () => {
    const { chat, sent, output } = await begun();
    output.enqueue({ type: "tool-input-start", toolCallId: "t", toolName: "lok" });
    await expect.poll(() => chat.lastMessage.parts[1]?.type).toBe("tool-lok");
    output.enqueue(call("t"));
    output.enqueue({ type: "tool-output-available", toolCallId: "t", output: "seen" });
    output.close();
    await sent;
    expect(chat.lastMessage.parts[1]).toMatchObject({ type: "tool-look", output: "seen" });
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
    const stale = rejoin.openPage(id, answer).chat;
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
  const response = await recordChat(rejoin.backend, body, () => expect.unreachable(), { onStatus() {} });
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
    const [first, second] = [rejoin.openPage(id, () => queue.shift(), link), rejoin.openPage(id, () => queue.shift())];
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
  const { chat } = rejoin.openPage(
    newId(),
    () => new ReadableStream({ pull: (output) => output.error(new Error("db password")) }),
  );
  await chat.sendMessage({ text: "Go" });
  expect(chat.error.message).toBe("The answer could not be made.");
});

test("a message has the id that the backend gives it, even after its first part", async () => {
  const chunks = [{ type: "data-note", data: 1 }, ...reply("theirs", text("0", "Hi"))];
  const { chat, stored } = rejoin.openPage(newId(), () => ReadableStream.from(chunks));
  await chat.sendMessage({ text: "Go" });
  expect(stored().at(-1)).toMatchObject({ id: "theirs", parts: [{ data: 1 }, { text: "Hi" }] });
});

test("Stop does not wait for a request that hangs, and ends its turn when that begins", async () => {
  const [held, signals] = [new Inbox(), []];
  const link = (send) => new Promise((resolve) => held.push(() => resolve(send())));
  const { chat } = rejoin.openPage(newId(), (signal) => signals.push(signal) && new ReadableStream(), link);
  const sent = chat.sendMessage({ text: "Go" });
  const release = await held.take();
  await Promise.all([chat.stop(), sent]);
  release();
  await expect.poll(() => signals[0]?.aborted).toBe(true);
});

test("a chat that was let go is read afresh, and one that the app refuses a token for says so", async () => {
  const id = newId();
  let isAllowed = true;
  const getToken = async () => (isAllowed ? rejoin.backend.createToken(id) : null);
  const transport = new RejoinChatTransport({ url: rejoin.server.url, platform: nodePlatform, getToken });
  expect(await transport.reconnectToStream({ chatId: id })).toBeNull();
  const turn = rejoin.backend.startTurn(id);
  await turn.flush();
  await (await transport.reconnectToStream({ chatId: id })).cancel();
  await turn.end();
  isAllowed = false;
  await expect(transport.reconnectToStream({ chatId: id })).rejects.toThrow("no longer be reached");
});
