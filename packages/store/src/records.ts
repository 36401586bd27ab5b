import { type Change, type Conversation, type Message, type Project, projectNameOf, type Turn } from "@rejoin/protocol";
import type { ConversationRow, EpochStarts, MessageRow, PieceRow, TurnRow } from "./schema.ts";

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
  /** Of the history that it is from. */
  epochs: EpochStarts;
  /** The conversation was in the trash when this was made. */
  isTrashed?: boolean;
}

/** A project is stored with its name, which lists group by. */
export function projectColumns(project: Project | null): Pick<ConversationRow, "project" | "projectName"> {
  return { project, projectName: projectNameOf({ project, workspace: null }) || null };
}

export function toConversation(row: ConversationRow): Conversation {
  return {
    id: row.id,
    ownerId: row.ownerId,
    members: row.members,
    endUser: row.endUser,
    title: row.title,
    workspace: row.workspace,
    project: row.project,
    agent: row.agent,
    options: row.options ?? {},
    sessionId: row.sessionId,
    hostId: row.hostId,
    host: row.host,
    branch: row.branch,
    source: row.sourceAgent && row.sourceId ? { agent: row.sourceAgent, sourceId: row.sourceId } : null,
    disk: row.disk,
    forkedFrom: row.forkedFrom,
    familyId: row.familyId,
    archived: row.archived,
    trashedAt: row.trashedAt?.toISOString() ?? null,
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
    userId: row.userId,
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
    host: row.host,
    stopping: row.status === "cancelled" && row.leaseHolder !== null,
    steers: row.steers,
    inherited: row.inherited,
    unprompted: row.unprompted,
    model: row.model,
    context: row.context,
    cost: row.cost,
    changes: row.changes,
    limit: row.limit,
    notBefore: row.notBefore?.toISOString() ?? null,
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
  const { seq, epochs, trashedAt } = rows.conversation;
  const entries = rows.pieces.map(appendEntry);
  if (seq > from && seq <= to) {
    entries.push({
      change: { type: "conversation.put", seq, conversation: toConversation(rows.conversation) },
      about: null,
    });
  }
  for (const row of rows.messages) {
    const { seq, id, ordinal, role, kind } = row;
    const change: Change = row.deleted
      ? { type: "message.delete", seq, id, ordinal }
      : { type: "message.put", seq, message: toMessage(row) };
    entries.push({ change, about: { role, kind } });
  }
  for (const row of rows.turns) {
    // One whose lease alone has changed keeps its old position.
    if (row.seq > from) entries.push({ change: { type: "turn.put", seq: row.seq, turn: toTurn(row) }, about: null });
  }
  entries.sort((a, b) => a.change.seq - b.change.seq);
  return { from, to, epochs, entries, isTrashed: trashedAt !== null };
}

export function appendEntry({ seq, id, ordinal, length, text, role, kind }: ChangedRows["pieces"][number]): FeedEntry {
  return {
    change: { type: "message.append", seq, id, ordinal, offset: length - text.length, text },
    about: { role, kind },
  };
}
