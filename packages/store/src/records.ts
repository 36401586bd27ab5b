import type { Change, Conversation, Message, Turn } from "@rejoin/protocol";
import type { ConversationRow, MessageRow, PieceRow, TurnRow } from "./schema.ts";

/** A change, with what never changes of the message that it concerns, which a reader's filter needs. */
interface FeedEntry {
  change: Change;
  about: Pick<Message, "role" | "kind"> | null;
}

/** Everything that changed in a conversation in `(from, to]`, in order. */
export interface FeedSlice {
  from: number;
  to: number;
  entries: FeedEntry[];
}

export function toConversation(row: ConversationRow): Conversation {
  return {
    id: row.id,
    ownerId: row.ownerId,
    members: row.members,
    title: row.title,
    workspace: row.workspace,
    project: row.project,
    agent: row.agent,
    sessionId: row.sessionId,
    branch: row.branch,
    source: row.sourceAgent && row.sourceId ? { agent: row.sourceAgent, sourceId: row.sourceId } : null,
    disk: row.disk,
    archived: row.archived,
    head: row.head,
    messageCount: row.messageCount,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}

export function toMessage(row: MessageRow): Message {
  return {
    id: row.id,
    turnId: row.turnId,
    ordinal: row.ordinal,
    seq: row.seq,
    promptIndex: row.promptIndex,
    role: row.role,
    kind: row.kind,
    text: row.text,
    data: row.data,
    status: row.status,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}

export function toTurn(row: TurnRow): Turn {
  return {
    id: row.id,
    ordinal: row.ordinal,
    seq: row.seq,
    status: row.status,
    startedAt: row.startedAt.toISOString(),
    completedAt: row.completedAt?.toISOString() ?? null,
    usage: row.usage,
    error: row.error,
    promptId: row.promptId,
    held: row.held,
    startsAfter: row.startsAfter,
  };
}

export interface ChangedRows {
  conversation: ConversationRow;
  messages: MessageRow[];
  pieces: (Pick<PieceRow, "seq" | "ordinal" | "length" | "text"> & Pick<MessageRow, "id" | "role" | "kind">)[];
  turns: TurnRow[];
}

/** The rows are the log: a commit and a feed read both become changes here, so live delivery and replay agree. */
export function toSlice(from: number, to: number, rows: ChangedRows): FeedSlice {
  const entries: FeedEntry[] = [];
  const add = (change: Change, about: FeedEntry["about"] = null): void => {
    if (change.seq > from && change.seq <= to) entries.push({ change, about });
  };
  add({ type: "conversation.put", seq: rows.conversation.seq, conversation: toConversation(rows.conversation) });
  for (const row of rows.messages) {
    const { seq, id, ordinal, role, kind } = row;
    if (row.deleted) add({ type: "message.delete", seq, id, ordinal }, { role, kind });
    else add({ type: "message.put", seq, message: toMessage(row) }, { role, kind });
  }
  for (const { seq, id, ordinal, length, text, role, kind } of rows.pieces) {
    add({ type: "message.append", seq, id, ordinal, offset: length - text.length, text }, { role, kind });
  }
  for (const row of rows.turns) add({ type: "turn.put", seq: row.seq, turn: toTurn(row) });
  return { from, to, entries: entries.sort((a, b) => a.change.seq - b.change.seq) };
}
