import type { ForEndUser, ImportResult, MessagePatch, RejoinBackend } from "@rejoin/client";
import { validate } from "@rejoin/protocol";
import type { UIMessage } from "ai";
import { Chat, titleOf } from "./chat.ts";
import { markerFields, partFields, readMessages } from "./rows.ts";

export interface ChatHistory extends ForEndUser {
  id: string;
  /** By default, the start of its first prompt. */
  title?: string;
  /** Oldest first. Each is known by its id, so it must have the same one in every run. */
  messages: UIMessage[];
}

/** The AI SDK gives every answer the id "" unless it is told how to make them, and an app may have saved them so. */
const DistinctChat = Chat.refine(({ messages }) => new Set(messages.map(({ id }) => id)).size === messages.length, {
  path: ["messages"],
  error: "must each have an id of their own",
});

/** Brings in a chat that the app already has. It can be run again, and then adds only what is missing. */
export async function importChat(rejoin: RejoinBackend, chat: ChatHistory): Promise<ImportResult> {
  validate(DistinctChat, chat, "chat");
  await rejoin.openConversation(chat.id, chat);
  const stored = readMessages(await rejoin.readMessages(chat.id));
  const storedMarkers = new Map(stored.map(({ message, marker }) => [message.id, marker.id]));

  const rows: MessagePatch[] = [];
  const messageIds = new Map<string, string>();
  for (const message of chat.messages) {
    const markerId = await markerIdOf(message);
    const storedId = storedMarkers.get(message.id) ?? markerId;
    messageIds.set(markerId, message.id);
    // `recordChat` gives other ids to the rows of a message that a page has sent, and has stored that one whole.
    rows.push(...(storedId === markerId ? rowsOf(message, markerId) : [{ id: storedId }]));
  }

  const title = chat.title ?? titleOf(chat.messages);
  const { added, skipped } = await rejoin.importConversation({ ...chat, title, messages: rows });
  const toMessageIds = (rowIds: string[]): string[] => rowIds.flatMap((id) => messageIds.get(id) ?? []);
  return { added: toMessageIds(added), skipped: toMessageIds(skipped) };
}

/** A UI message's id can be any text, and a row's cannot. */
async function markerIdOf({ id }: UIMessage): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(id)));
  return Array.from(new Uint8Array(digest, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function rowsOf({ parts, ...header }: UIMessage, markerId: string): MessagePatch[] {
  const partRows = parts.map((part, index): MessagePatch => {
    const fields = partFields(markerId, header.role, part);
    // Nothing will finish a part that was saved in mid-stream.
    return { ...fields, id: `${markerId}-${index}`, ...(fields.status === "streaming" && { status: "interrupted" }) };
  });
  return [{ id: markerId, ...markerFields({ header }) }, ...partRows];
}
