import { conversationNotFound, type ListedConversation, RejoinError } from "@rejoin/protocol";
import { and, desc, eq, exists, getTableColumns, not, type SQL, sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { toConversation } from "../records.ts";
import { type ConversationRow, conversations, turns } from "../schema.ts";

/** A conversation, as reached by a user or, with no `userId`, by the server itself. */
export interface Access {
  conversationId: string;
  userId: string | null;
}

/** The one access check, made on every read and write. */
export function assertVisible(row: ConversationRow | undefined, { userId }: Access): asserts row is ConversationRow {
  if (!row || row.deleted || (userId !== null && row.ownerId !== userId)) throw conversationNotFound();
}

export async function findConversation(db: Db, access: Access): Promise<ConversationRow> {
  const [row] = await db.select().from(conversations).where(eq(conversations.id, access.conversationId));
  assertVisible(row, access);
  return row;
}

/** The heads of those of the conversations that still exist. */
export async function readHeads(db: Db, ids: string[]): Promise<Map<string, number>> {
  const rows = await db
    .select({ id: conversations.id, head: conversations.head })
    .from(conversations)
    .where(and(sql`${conversations.id} = any(${arrayOf(conversations.id, ids)})`, not(conversations.deleted)));
  return new Map(rows.map(({ id, head }) => [id, head]));
}

export interface ListQuery {
  limit: number;
  cursor?: string;
  archived?: boolean;
}

export interface ConversationList {
  conversations: ListedConversation[];
  cursor: string | null;
}

/** Most recently active first. */
export async function listConversations(db: Db, userId: string, query: ListQuery): Promise<ConversationList> {
  const runningTurns = db
    .select({ id: turns.id })
    .from(turns)
    .where(and(eq(turns.conversationId, conversations.id), sql`${turns.status} = 'running'`));
  const rows = await db
    .select({ ...getTableColumns(conversations), running: exists(runningTurns).mapWith(Boolean) })
    .from(conversations)
    .where(
      and(
        eq(conversations.ownerId, userId),
        not(conversations.deleted),
        query.archived === undefined ? undefined : eq(conversations.archived, query.archived),
        query.cursor === undefined ? undefined : olderThan(query.cursor),
      ),
    )
    .orderBy(desc(conversations.updatedAt), desc(conversations.serial))
    .limit(query.limit + 1);
  const last = rows.length > query.limit ? rows[query.limit - 1] : undefined;
  return {
    conversations: rows.slice(0, query.limit).map((row) => ({ ...toConversation(row), running: row.running })),
    cursor: last ? `${last.updatedAt.getTime()}-${last.serial}` : null,
  };
}

function olderThan(cursor: string): SQL {
  const [, updatedAt, serial] = /^(\d{1,14})-(\d{1,15})$/.exec(cursor) ?? [];
  if (!serial) throw new RejoinError("invalid_query", "cursor: is not one that this list gave out");
  const time = new Date(Number(updatedAt)).toISOString();
  return sql`(${conversations.updatedAt}, ${conversations.serial}) < (${time}::timestamptz, ${serial}::bigint)`;
}
