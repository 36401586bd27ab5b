import { RejoinBackend, RejoinChatTransport, recordChat } from "@rejoin/ai-sdk";
import { nodePlatform } from "@rejoin/client/node";
import { createDatabase, TestServer } from "@rejoin/testing";
import { AbstractChat, createUIMessageStreamResponse, DefaultChatTransport } from "ai";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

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

export const plain = (value) => JSON.parse(JSON.stringify(value));

export const newId = () => crypto.randomUUID();

/** Gives a file's tests a `server`, and a `backend` that writes to it. */
export function startRejoin() {
  const rejoin = {
    /** One page of an app whose route streams `answer`. Its requests go through `link`. */
    openPage(id, answer, link = (send) => send(), who = {}) {
      const transport = new RejoinChatTransport({
        url: rejoin.server.url,
        platform: nodePlatform,
        getToken: (chatId) => rejoin.backend.createToken(chatId, who),
        fetch: (_, { body }) => link(() => recordChat(rejoin.backend, JSON.parse(body), answer, who)),
      });
      const followed = transport.follow(id);
      onTestFinished(followed.hold());
      return {
        chat: new Chat({ id, transport }),
        followed,
        stored: () => plain(followed.state.messages?.map(({ message }) => message) ?? []),
      };
    },
  };
  beforeAll(async () => {
    rejoin.server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
    rejoin.backend = new RejoinBackend(rejoin.server);
  });
  afterAll(() => rejoin.server.destroy());
  return rejoin;
}

/** A story is a list of what a page does, each with the chunks that answer it. */
export function testRoundTrip(rejoin, story) {
  test.each([
    ["at once", async () => {}],
    ["one by one", (id) => rejoin.server.api("GET", `/conversations/${id}`)],
  ])("with chunks that come %s, the page and the store end as with the AI SDK's own transport", async (_, between) => {
    const id = newId();
    let chunks;
    const direct = new Chat({
      transport: new DefaultChatTransport({
        fetch: async () => createUIMessageStreamResponse({ stream: ReadableStream.from(structuredClone(chunks)) }),
      }),
    });
    const { chat, stored } = rejoin.openPage(id, () =>
      ReadableStream.from(
        (async function* () {
          for (const chunk of structuredClone(chunks)) yield await between(id).then(() => chunk);
        })(),
      ),
    );
    for (const [act, answer] of story) {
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
}
