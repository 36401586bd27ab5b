import { type ForEndUser, type RejoinBackend, RejoinError, type TurnOptions, type TurnWriter } from "@rejoin/client";
import { isUnfinished, validate } from "@rejoin/protocol";
import { isToolUIPart, type UIMessage } from "ai";
import * as z from "zod";
import { Chat, titleOf } from "./chat.ts";
import { MessageWriter } from "./message-writer.ts";
import { readMessages, type StoredMessage, transientOf, withPageAnswers } from "./rows.ts";

const Request = Chat.extend({
  trigger: z.string().optional(),
  messageId: z.string().optional(),
  replaces: z.array(z.string()).optional(),
});

/** The body that `useChat` posts. */
export interface ChatRequest {
  id: string;
  messages: UIMessage[];
  trigger?: string;
  messageId?: string;
  /** For a regenerate or an edit: the ids of the messages that the page had shown, and has dropped. */
  replaces?: string[];
}

export interface Reply {
  writer: MessageWriter;
  /** The message that the answer carries on, as after an approval. */
  continued: Pick<StoredMessage, "message" | "notes"> | undefined;
}

/** Begins a turn with what is new in a request. The page can be out of date, so little of what it sends is believed. */
export async function storeRequest(
  rejoin: RejoinBackend,
  request: ChatRequest,
  options: TurnOptions & ForEndUser,
): Promise<{ turn: TurnWriter; reply: Reply }> {
  validate(Request, request, "body");
  const { id: conversationId, messages, trigger, messageId } = request;
  const conversation = await rejoin.openConversation(conversationId, options);
  const title = titleOf(messages);
  if (title && !conversation.title) await rejoin.api.call("updateConversation", { conversationId, title });
  const rows = await rejoin.readMessages(conversationId);
  const stored = readMessages(rows);
  const target = messages.find(({ id }) => id === messageId) ?? messages.at(-1);
  const toContinue = trigger !== "regenerate-message" && target?.role === "assistant" ? target : undefined;
  const id =
    toContinue && stored.length > 0 ? await continuationId(rejoin, conversationId, toContinue, stored) : options.id;

  const replaced = stored.splice(firstReplaced(request, stored));
  assertSeen(request, replaced);
  const turn = rejoin.startTurn(conversationId, { ...options, id });
  for (const row of [...replaced.flatMap((one) => [one.marker, ...one.rows]), ...rows.filter(transientOf)])
    turn.delete(row.id);

  // Once a chat is stored, a page adds only prompts at its end. Any other message that is missing here was deleted.
  const firstNew = rows.length > 0 ? messages.findLastIndex(({ role }) => role === "assistant") + 1 : 0;
  const byId = new Map(stored.map((one) => [one.message.id, one]));
  let reply: Reply = { writer: new MessageWriter(turn), continued: undefined };
  for (const [index, fromPage] of messages.entries()) {
    const old = byId.get(fromPage.id);
    const message = old ? withPageAnswers(old.message, fromPage) : fromPage;
    const writer = new MessageWriter(turn, old);
    if (old ? message !== old.message : index >= firstNew) writer.write(message, old?.notes);
    if (fromPage === toContinue) reply = { writer, continued: { message, notes: old?.notes ?? {} } };
  }
  reply.writer.claim();
  return { turn, reply };
}

/** Only a regenerate or an edit deletes anything. */
function firstReplaced({ messages, trigger, messageId }: ChatRequest, stored: StoredMessage[]): number {
  const last = messages.at(-1);
  const place = stored.findIndex(({ message }) => message.id === last?.id);
  if (place < 0) return stored.length;
  if (trigger === "regenerate-message") return place + 1;
  if (last?.role !== "user" || last.id !== messageId) return stored.length;
  // `sendMessage()` with no text names the last message too, and changes nothing in it.
  return JSON.stringify(last.parts) === JSON.stringify(stored[place]?.message.parts) ? place + 1 : place;
}

/** A page may delete only what it has shown. One that does not say what that was may replace only one answer. */
function assertSeen({ messages, messageId, replaces = [] }: ChatRequest, replaced: StoredMessage[]): void {
  const promptId = messages.at(-1)?.id;
  const seen = new Set([promptId, messageId, ...replaces]);
  const answer = replaced.find(({ message }) => message.id !== promptId)?.message;
  const namesNoAnswer = replaces.length === 0 && (messageId ?? promptId) === promptId;
  if (namesNoAnswer && answer?.role === "assistant") seen.add(answer.id);
  if (replaced.every(({ message }) => seen.has(message.id))) return;
  throw new RejoinError("conflict", "This chat has changed on another page. Reload it to see what is new.");
}

/**
 * The app runs a tool for each approval that it is sent, so a message is carried on only once from each state. Two pages
 * that try at once get the same turn id, and the server lets one of them hold it.
 */
async function continuationId(
  { api }: RejoinBackend,
  conversationId: string,
  fromPage: UIMessage,
  stored: StoredMessage[],
): Promise<string> {
  const old = stored.find(({ message }) => message.id === fromPage.id);
  const { turns } = await api.call("readTurns", { conversationId });
  const settled = old?.message.parts.filter(isToolUIPart).filter(({ state }) => state.startsWith("output")) ?? [];
  const isStale = fromPage.parts
    .filter(isToolUIPart)
    .some(
      ({ state, toolCallId }) =>
        state === "approval-responded" && settled.some((part) => part.toolCallId === toolCallId),
    );
  if (!old || isStale || turns.some((turn) => turn.id === old.marker.turnId && isUnfinished(turn))) {
    throw new RejoinError("conflict", "That has been answered already, on another page.");
  }
  return `${old.marker.id}-${old.marker.seq}`;
}
