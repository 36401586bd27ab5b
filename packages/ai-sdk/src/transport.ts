import type { ClientOptions, GetToken } from "@rejoin/client";
import { Id, isUnfinished, validate } from "@rejoin/protocol";
import {
  type ChatTransport,
  DefaultChatTransport,
  type HttpChatTransportInitOptions,
  isToolUIPart,
  type UIMessage,
  type UIMessageChunk,
} from "ai";
import * as z from "zod";
import { type ChatState, FollowedChat } from "./followed-chat.ts";
import { onAbort } from "./on-abort.ts";
import { streamTurn } from "./turn-stream.ts";

const Started = z.object({ turnId: Id });

/** The options of `DefaultChatTransport`, which are for the app's own route, and these for Rejoin. */
export interface RejoinChatTransportOptions<Message extends UIMessage>
  extends Omit<HttpChatTransportInitOptions<Message>, "prepareReconnectToStreamRequest">,
    Pick<ClientOptions, "url" | "platform"> {
  getToken(chatId: string): ReturnType<GetToken>;
}

type SendOptions<Message extends UIMessage> = Parameters<ChatTransport<Message>["sendMessages"]>[0];

/** Posts to the app's own route, and reads the answer from Rejoin, so that it outlasts any link. */
export class RejoinChatTransport<Message extends UIMessage = UIMessage> implements ChatTransport<Message> {
  /** Tells `useChat` that a resumed answer comes from its start. */
  readonly resumeStreamIsReplay = true;
  readonly #options: RejoinChatTransportOptions<Message>;
  readonly #chats = new Map<string, FollowedChat>();

  constructor(options: RejoinChatTransportOptions<Message>) {
    this.#options = options;
  }

  /** The same object for the same id. It opens no connection until it is held. */
  follow(chatId: string): FollowedChat {
    const { url, platform, getToken } = this.#options;
    const chat =
      this.#chats.get(chatId) ?? new FollowedChat(chatId, { url, platform, getToken: () => getToken(chatId) });
    this.#chats.set(chatId, chat);
    return chat;
  }

  async sendMessages({ abortSignal, ...request }: SendOptions<Message>): Promise<ReadableStream<UIMessageChunk>> {
    const chat = this.follow(request.chatId);
    const release = chat.hold();
    const storedRows = new Map(chat.state.messages?.map(({ message, rows }) => [message.id, rows]));
    const held = structuredClone(request.messages).map((message) => ({
      message,
      rows: storedRows.get(message.id) ?? [],
    }));
    // The request is not aborted by Stop: the turn may have begun, and only the reply says which it is.
    const started = this.#start(request);
    chat.stopOnAbort(abortSignal, started);
    const aborted = new Promise<never>((_, reject) => onAbort(abortSignal, () => reject(abortSignal?.reason)));
    try {
      return streamTurn(chat, await Promise.race([started, aborted]), held, abortSignal);
    } finally {
      release();
    }
  }

  async #start(request: Omit<SendOptions<Message>, "abortSignal">): Promise<string> {
    const chat = this.follow(request.chatId);
    const kept = new Set(request.messages.map(({ id }) => id));
    const goesBack = request.trigger === "regenerate-message" || request.messageId !== undefined;
    const replaces = goesBack ? [...chat.seen].filter((id) => !kept.has(id)) : [];
    try {
      const transport = new StartTransport(this.#options, replaces.length > 0 ? { replaces } : {});
      const reply = await transport.sendMessages({ ...request, abortSignal: undefined });
      chat.seen = kept;
      return validate(Started, await new Response(reply as ReadableStream).json(), "the chat route's reply").turnId;
    } catch (error) {
      // After a TypeError, `useChat` would resume on top of the message that it has, and so double its text.
      throw error instanceof TypeError ? new Error(error.message, { cause: error }) : error;
    }
  }

  async reconnectToStream({
    chatId,
    abortSignal,
  }: {
    chatId: string;
    abortSignal?: AbortSignal;
  }): Promise<ReadableStream<UIMessageChunk> | null> {
    const chat = this.follow(chatId);
    // A second resume has just aborted the first, as under React's strict mode.
    chat.excuseAborts();
    const release = chat.hold();
    try {
      while (!abortSignal?.aborted && !chat.state.error && !canResume(chat.state)) await chat.changed.next();
      if (chat.state.error) throw chat.state.error;
      const turn = chat.state.turns.findLast(isUnfinished);
      if (!turn || abortSignal?.aborted) return null;
      chat.stopOnAbort(abortSignal, Promise.resolve(turn.id));
      return streamTurn(chat, turn.id, [], abortSignal);
    } finally {
      release();
    }
  }
}

/** Makes the request as the AI SDK would, with some more fields in its body, and hands back the reply's bytes. */
class StartTransport<Message extends UIMessage> extends DefaultChatTransport<Message> {
  constructor(options: HttpChatTransportInitOptions<Message>, fields: object) {
    super({
      ...options,
      async prepareSendMessagesRequest(request) {
        const { id, messages, trigger, messageId } = request;
        const prepared = await options.prepareSendMessagesRequest?.(request);
        const body = prepared?.body ?? { ...request.body, id, messages, trigger, messageId };
        return { ...prepared, body: { ...fields, ...body } };
      },
    });
  }

  protected override processResponseStream(stream: ReadableStream): ReadableStream {
    return stream;
  }
}

/**
 * While a tool is under way, `useChat` resumes on top of the message that it has, and would so double its text.
 * `resumeStreamIsReplay` prevents that, but the `useChat` of AI SDK 6 does not pass it on.
 */
function canResume({ messages, turns, connection }: ChatState): boolean {
  const tools = messages?.at(-1)?.message.parts.filter(isToolUIPart) ?? [];
  const isUnderWay = tools.some(
    ({ state, providerExecuted }) =>
      state === "input-streaming" ||
      state === "approval-responded" ||
      (state === "input-available" && providerExecuted),
  );
  return connection === "live" && !(isUnderWay && turns.some(isUnfinished));
}
