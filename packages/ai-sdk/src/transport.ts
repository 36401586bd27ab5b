import type { ClientOptions, GetToken } from "@rejoin/client";
import { type Cancel, Id, isUnfinished, validate } from "@rejoin/protocol";
import {
  type ChatTransport,
  DefaultChatTransport,
  type FinishReason,
  type HttpChatTransportInitOptions,
  isToolUIPart,
  type UIMessage,
  type UIMessageChunk,
} from "ai";
import * as z from "zod";
import { chunksBetween } from "./chunks.ts";
import { type ChatState, FollowedChat, troubleOf } from "./followed-chat.ts";
import { type StoredMessage, transientOf } from "./rows.ts";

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
  readonly #options: RejoinChatTransportOptions<Message>;
  readonly #chats = new Map<string, FollowedChat>();
  /** The latest resume of each chat. */
  readonly #resumes = new Map<string, AbortSignal | undefined>();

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
    // The request is not aborted by Stop: the turn may have begun, and only the reply says which it is.
    const started = this.#start(request);
    const stopped = new Promise<never>((_, reject) =>
      onAbort(abortSignal, () => {
        started
          .then(
            (turnId) => chat.stop(turnId),
            () => {},
          )
          .catch(console.error);
        reject(abortSignal?.reason);
      }),
    );
    try {
      return streamTurn(chat, await Promise.race([started, stopped]), structuredClone(request.messages), abortSignal);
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
    this.#resumes.set(chatId, abortSignal);
    const chat = this.follow(chatId);
    const release = chat.hold();
    try {
      while (!abortSignal?.aborted && !chat.state.error && !canResume(chat.state)) await chat.changed.next();
      if (chat.state.error) throw chat.state.error;
      const turn = chat.state.turns.findLast(isUnfinished);
      if (!turn || abortSignal?.aborted) return null;
      // A second resume aborts the first, as under React's strict mode. That is no Stop.
      const stop = (): unknown => this.#resumes.get(chatId) === abortSignal && chat.stop(turn.id).catch(console.error);
      onAbort(abortSignal, () => queueMicrotask(stop));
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

/** While a tool's input is streaming, `useChat` would build on the message that it has, and so double its text. */
function canResume({ messages, turns, connection }: ChatState): boolean {
  const isInInput = messages
    ?.at(-1)
    ?.message.parts.some((part) => isToolUIPart(part) && part.state === "input-streaming");
  return connection === "live" && !(isInInput && turns.some(isUnfinished));
}

/** `held` are the messages that the page has, one of which the turn may be carrying on. */
function streamTurn(
  chat: FollowedChat,
  turnId: string,
  held: UIMessage[],
  signal: AbortSignal | undefined,
): ReadableStream<UIMessageChunk> {
  let shown: UIMessage | undefined;
  let transientsUpTo = 0;
  function* news({ messages = [], rows }: ChatState): Generator<UIMessageChunk, StoredMessage | undefined> {
    const stored = messages.findLast(({ marker, message }) => marker.turnId === turnId && message.role === "assistant");
    if (stored && stored.message.id !== shown?.id) yield { type: "start", messageId: stored.message.id };
    if (stored) yield* chunksBetween(shown ?? held.find(({ id }) => id === stored.message.id), stored.message);
    shown = stored?.message ?? shown;
    if (shown) chat.seen.add(shown.id);
    for (const row of rows) {
      const chunk = row.turnId === turnId && row.ordinal > transientsUpTo && transientOf(row);
      if (!chunk) continue;
      transientsUpTo = row.ordinal;
      yield chunk;
    }
    return stored;
  }

  const stops: Cancel[] = [chat.hold()];
  const release = (): void => {
    for (const stop of stops.splice(0)) stop();
  };
  return new ReadableStream({
    start(output) {
      const update = (): void => {
        const chunks = news(chat.state);
        let step = chunks.next();
        for (; !step.done; step = chunks.next()) output.enqueue(step.value);
        const turn = chat.state.turns.findLast(({ id }) => id === turnId);
        if (!chat.state.error && (!turn || isUnfinished(turn))) return;
        const errorText = chat.state.error?.message ?? (turn && troubleOf(turn));
        if (errorText) output.enqueue({ type: "error", errorText });
        else if (turn?.status === "cancelled") output.enqueue({ type: "abort" });
        else output.enqueue({ type: "finish", finishReason: step.value?.finishReason as FinishReason });
        release();
        output.close();
      };
      stops.push(chat.changed.add(update));
      update();
      onAbort(signal, release);
    },
    cancel: release,
  });
}

function onAbort(signal: AbortSignal | undefined, listener: () => void): void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener);
}
