import {
  type AccessLevel,
  accessOf,
  conversationNotFound,
  type ListedConversation,
  RejoinError,
} from "@rejoin/protocol";
import { and, desc, eq, exists, getTableColumns, not, or, type SQL, sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { toConversation } from "../records.ts";
import { type ConversationRow, conversations, turns } from "../schema.ts";

/** A conversation, as reached by a user or, with no `userId`, by the server itself. */
export interface Access {
  conversationId: string;
  userId: string | null;
}

const LEVELS: AccessLevel[] = ["read", "write", "own"];

/** The one access check, made on every read and write. */
export function assertAllowed(row: ConversationRow | undefined, { userId }: Access, needed: AccessLevel): asserts row {
  const level = row && !row.deleted && (userId === null ? "own" : accessOf(row, userId));
  if (!level) throw conversationNotFound();
  if (LEVELS.indexOf(level) >= LEVELS.indexOf(needed)) return;
  const why =
    needed === "own" ? "Only the conversation's owner may do that." : "This conversation is shared with you to read.";
  throw new RejoinError("forbidden", why);
}

export function readersOf({ ownerId, members }: Pick<ConversationRow, "ownerId" | "members">): string[] {
  return [ownerId, ...Object.keys(members)];
}

export async function findConversation(db: Db, access: Access): Promise<ConversationRow> {
  const [row] = await db.select().from(conversations).where(eq(conversations.id, access.conversationId));
  assertAllowed(row, access, "read");
  return row;
}

export type Heads = Map<string, { head: number; readers: string[] }>;

/** For those of the conversations that still exist. */
export async function readHeads(db: Db, ids: string[]): Promise<Heads> {
  const { id, head, ownerId, members, deleted } = conversations;
  const rows = await db
    .select({ id, head, ownerId, members })
    .from(conversations)
    .where(and(sql`${id} = any(${arrayOf(id, ids)})`, not(deleted)));
  return new Map(rows.map((row) => [row.id, { head: row.head, readers: readersOf(row) }]));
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
        or(eq(conversations.ownerId, userId), sql`${conversations.members} ? ${userId}`),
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
