import {
  type Message,
  type RejoinBackend,
  RejoinError,
  type TurnEnding,
  type TurnOptions,
  type TurnWriter,
} from "@rejoin/client";
import { Id, MAX_PAGE_ROWS, validate } from "@rejoin/protocol";
import { readUIMessageStream, type UIMessage, type UIMessageChunk } from "ai";
import { nanoid } from "nanoid";
import * as z from "zod";
import { MessageWriter } from "./message-writer.ts";
import { markerFields, readMessages, transientOf, withPageAnswers } from "./rows.ts";

const TITLE_LENGTH = 60;

const Request = z.object({
  id: Id,
  messages: z.array(
    z.looseObject({
      id: z.string(),
      role: z.enum(["system", "user", "assistant"]),
      parts: z.array(z.looseObject({ type: z.string() })),
    }),
  ),
  trigger: z.string().optional(),
  messageId: z.string().optional(),
});

/** The body that `useChat` posts. */
export interface ChatRequest {
  id: string;
  messages: UIMessage[];
  trigger?: string;
  messageId?: string;
}

export interface RecordOptions extends TurnOptions {
  /** Is given the rest of the work. For a platform that would otherwise end it with the response. */
  waitUntil?(work: Promise<void>): void;
}

type Answer = (
  abortSignal: AbortSignal,
) => ReadableStream<UIMessageChunk> | PromiseLike<ReadableStream<UIMessageChunk>>;

/**
 * Stores a chat request, and responds once that is committed. The answer then streams into Rejoin, whatever becomes
 * of the request. `answer` is given the signal that Stop aborts, and is not called if the request cannot be stored.
 */
export async function recordChat(
  rejoin: RejoinBackend,
  request: ChatRequest,
  answer: Answer,
  { waitUntil, ...options }: RecordOptions = {},
): Promise<Response> {
  try {
    validate(Request, request, "body");
    const rows = await readAll(rejoin, request);
    const turn = rejoin.startTurn(request.id, options);
    const reply = storeRequest(turn, request, rows);
    await turn.flush();
    const work = storeAnswer(turn, reply, answer);
    waitUntil?.(work);
    return Response.json({ turnId: turn.id }, { status: 202 });
  } catch (error) {
    if (!(error instanceof RejoinError)) throw error;
    // The backend's own credential is no business of the page's.
    return new Response(error.message, { status: error.code === "unauthenticated" ? 502 : error.status });
  }
}

/** Creates the conversation if it is new, and names it if it has no title. */
async function readAll({ api }: RejoinBackend, { id, messages }: ChatRequest): Promise<Message[]> {
  const conversationId = id;
  const { conversation } = await api.call("getConversation", { conversationId }).catch((error) => {
    if (error.code !== "not_found") throw error;
    return api.call("createConversation", { id });
  });
  const words = messages.find(({ role }) => role === "user")?.parts.find((part) => part.type === "text")?.text;
  if (!conversation.title && words) {
    await api.call("updateConversation", {
      conversationId,
      title: [...words.trim().slice(0, 2 * TITLE_LENGTH)].slice(0, TITLE_LENGTH).join(""),
    });
  }
  const rows: Message[] = [];
  for (let after = 0, hasMore = true; hasMore; ) {
    const page = await api.call("readMessages", { conversationId, after, limit: MAX_PAGE_ROWS });
    rows.push(...page.messages);
    [after, hasMore] = [page.range.to, page.hasMore];
  }
  return rows;
}

interface Reply {
  writer: MessageWriter;
  /** The message that the answer carries on, as after an approval. */
  continued: UIMessage | undefined;
}

/** A page can be out of date, so what it leaves out is deleted only by a regenerate or an edit. */
function storeRequest(turn: TurnWriter, { messages, trigger, messageId }: ChatRequest, rows: Message[]): Reply {
  const stored = readMessages(rows);
  const target = messages.find(({ id }) => id === messageId) ?? messages.at(-1);
  const isRegenerate = trigger === "regenerate-message";
  const isEdit = !isRegenerate && target?.id === messageId && target?.role === "user";
  const last = stored.findIndex(({ message }) => message.id === messages.at(-1)?.id);
  // `sendMessage()` with no text names the last message too, and changes nothing in it.
  const isChanged = isEdit && JSON.stringify(target.parts) !== JSON.stringify(stored[last]?.message.parts);
  const replaced = last >= 0 && (isRegenerate || isEdit) ? stored.splice(isChanged ? last : last + 1) : [];
  for (const { id } of [...replaced.flatMap((one) => [one.marker, ...one.rows]), ...rows.filter(transientOf)])
    turn.delete(id);

  let reply: Reply = { writer: new MessageWriter(turn), continued: undefined };
  const byId = new Map(stored.map((one) => [one.message.id, one]));
  for (const fromPage of messages) {
    const old = byId.get(fromPage.id);
    const message = old ? withPageAnswers(old.message, fromPage) : fromPage;
    const writer = new MessageWriter(turn, old);
    if (message !== old?.message) writer.write(message, old?.finishReason);
    if (fromPage === target && !isRegenerate && message.role === "assistant") reply = { writer, continued: message };
  }
  reply.writer.claim();
  return reply;
}

async function storeAnswer(turn: TurnWriter, { writer, continued }: Reply, answer: Answer): Promise<void> {
  let ending: TurnEnding = {};
  let finishReason: string | undefined;
  let latest = continued;
  const fail = (error: unknown): void => {
    ending = { status: "failed", error: error instanceof Error ? error.message : String(error) };
  };
  const observed = new TransformStream<UIMessageChunk, UIMessageChunk>({
    transform(chunk, output) {
      if (chunk.type === "finish") finishReason = chunk.finishReason;
      if (chunk.type === "abort") ending = { status: "cancelled" };
      if ("transient" in chunk && chunk.transient) turn.put({ id: nanoid(), ...markerFields({ transient: chunk }) });
      // The id cannot change once a part has been stored under it.
      output.enqueue(chunk.type === "start" && latest ? { ...chunk, messageId: undefined } : chunk);
    },
  });
  try {
    turn.signal.throwIfAborted();
    const stream = (await answer(turn.signal)).pipeThrough(observed, { signal: turn.signal });
    const message: UIMessage = structuredClone(continued) ?? { id: nanoid(), role: "assistant", parts: [] };
    for await (const snapshot of readUIMessageStream({ message, stream, onError: fail })) {
      latest = { ...snapshot, id: latest?.id ?? snapshot.id };
      writer.write(latest);
    }
    if (latest && finishReason) writer.write(latest, finishReason);
  } catch (error) {
    // Unlike an error in the stream, this one was not worded for the page.
    if (!turn.signal.aborted) console.error(error);
    fail("The answer could not be made.");
  }
  // The writer reports its own failure.
  await turn.end(ending).catch(() => {});
}
