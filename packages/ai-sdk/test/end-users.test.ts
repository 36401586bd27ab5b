import { importChat, recordChat } from "@rejoin/ai-sdk";
import { describe, expect, test } from "vitest";
import { newId, startRejoin } from "./chats.ts";
import { FILE, reply, text } from "./chunks.ts";

const rejoin = startRejoin();

const said = (id, role = "user") => ({ id, role, parts: [{ type: "text", text: id }] });
const answering = (id) => () => ReadableStream.from(reply(id, text("0", id)));
const idsIn = (messages) => messages.map(({ id }) => id);
const TOOL = { type: "tool-look", toolCallId: "t", state: "output-available", input: { at: 1 }, output: "seen" };
const HISTORY = [
  { id: "first / ü", role: "user", metadata: { n: 1 }, parts: [FILE, { type: "text", text: "Hello" }] },
  { id: "a1", role: "assistant", parts: [{ type: "step-start" }, TOOL, { type: "text", text: "Hi", state: "done" }] },
];

/** A page that has loaded the chat. */
async function open(id, answer, who) {
  const page = rejoin.openPage(id, answer, undefined, who);
  await expect.poll(() => page.followed.state.messages).toBeDefined();
  page.chat.messages = page.stored();
  return page;
}

test("another end user's prompt is refused, stores nothing and spends no model call", async () => {
  const [id, endUser] = [newId(), newId()];
  await importChat(rejoin.backend, { id, endUser, messages: HISTORY });
  const before = await rejoin.backend.readMessages(id);
  const post = (options, answer) => recordChat(rejoin.backend, { id, messages: [said("more")] }, answer, options);
  expect((await post({ endUser: "another" }, () => expect.unreachable())).status).toBe(403);
  expect((await post({ endUser: undefined }, () => expect.unreachable())).status).toBe(400);
  await expect(importChat(rejoin.backend, { id, endUser: "another", messages: [] })).rejects.toThrow("not yours");
  expect(await rejoin.backend.readMessages(id)).toEqual(before);

  const work = [];
  expect((await post({ endUser, waitUntil: (rest) => work.push(rest) }, answering("a2"))).status).toBe(202);
  await Promise.all(work);
  expect(await rejoin.server.turns(id)).toMatchObject([{ status: "completed" }]);
});

describe("an imported chat", () => {
  test("reaches the page as it was given, once however often it is imported, and can grow", async () => {
    const chat = { id: newId(), endUser: newId(), messages: HISTORY };
    await Promise.all([importChat(rejoin.backend, chat), importChat(rejoin.backend, chat)]);
    expect(await importChat(rejoin.backend, chat)).toEqual({ added: [], skipped: [] });
    const messages = [...HISTORY, said("u2")];
    expect(await importChat(rejoin.backend, { ...chat, messages })).toEqual({ added: ["u2"], skipped: [] });
    expect((await open(chat.id, undefined, { endUser: chat.endUser })).stored()).toEqual(messages);
    expect((await rejoin.backend.listConversations(chat.endUser)).conversations).toMatchObject([{ title: "Hello" }]);
  });

  test("does not get back an answer that has since been regenerated", async () => {
    const chat = { id: newId(), messages: HISTORY };
    await importChat(rejoin.backend, chat);
    const page = await open(chat.id, answering("a2"));
    await page.chat.regenerate();
    expect(await importChat(rejoin.backend, chat)).toEqual({ added: [], skipped: ["a1"] });
    expect(idsIn((await open(chat.id)).stored())).toEqual(["first / ü", "a2"]);
  });

  test("is not doubled if a page has already sent its history", async () => {
    const id = newId();
    const page = await open(id, answering("a2"));
    page.chat.messages = structuredClone(HISTORY);
    await page.chat.sendMessage(said("u2"));
    expect(await importChat(rejoin.backend, { id, messages: HISTORY })).toEqual({ added: [], skipped: [] });
    expect(idsIn((await open(id)).stored())).toEqual(["first / ü", "a1", "u2", "a2"]);
  });

  test("has no part that streams for ever", async () => {
    const id = newId();
    const parts = [{ type: "text", text: "Cut", state: "streaming" }];
    await importChat(rejoin.backend, { id, messages: [{ id: "a", role: "assistant", parts }] });
    expect((await open(id)).stored()[0].parts).toEqual([{ type: "text", text: "Cut", state: "done" }]);
  });

  test("is refused if two of its messages have one id", async () => {
    const chat = { id: newId(), messages: [said("", "assistant"), said("", "assistant")] };
    await expect(importChat(rejoin.backend, chat)).rejects.toThrow("an id of their own");
  });
});
