import { type Conversation, MessagePatch, RejoinError, validate } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import { Backlog } from "./backlog.ts";
import { readAllMessages } from "./read-all-messages.ts";

export interface History {
  /** The conversation's. */
  id: string;
  /** Is used if the conversation has none. */
  title?: string;
  /** Oldest first. Each is known by its id, so it must have the same one in every run. */
  messages: MessagePatch[];
}

/** The ids of the messages that the conversation lacked. */
export interface ImportResult {
  added: string[];
  /** These were left out, since the conversation has been carried on in Rejoin, which may have deleted them. */
  skipped: string[];
}

/** A stored message is never changed. Runs that overlap put the same messages in the same order, and so agree. */
export async function importHistory(api: Api, conversation: Conversation, history: History): Promise<ImportResult> {
  const { id: conversationId, title } = history;
  const messages = validate(MessagePatch.array(), history.messages, "messages");
  assertDistinct(messages);
  const stored = new Set((await readAllMessages(api, conversationId)).map(({ id }) => id));
  const missing = messages.filter(({ id }) => !stored.has(id));
  const ids = missing.map(({ id }) => id);

  const { turns } = await api.call("readTurns", { conversationId, limit: 1 });
  if (turns.length > 0 && ids.length > 0) {
    if (ids.length < messages.length) return { added: [], skipped: ids };
    throw new RejoinError("conflict", "The conversation has begun without this history, which would now come last.");
  }

  const backlog = new Backlog();
  for (const message of missing) backlog.add({ type: "message.put", message });
  for (; !backlog.isEmpty; backlog.confirm()) await api.call("write", { conversationId, ops: backlog.take() });
  if (title && !conversation.title) await api.call("updateConversation", { conversationId, title });
  return { added: ids, skipped: [] };
}

/** The second of two messages with one id would overwrite the first. */
function assertDistinct(messages: MessagePatch[]): void {
  const seen = new Set<string>();
  for (const [index, { id }] of messages.entries()) {
    if (seen.has(id)) throw new RejoinError("invalid_query", `messages[${index}].id: An earlier message has that id.`);
    seen.add(id);
  }
}
