import { type AccessLevel, accessOf, conversationNotFound, RejoinError } from "@rejoin/protocol";
import { and, eq, not, sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { type ConversationRow, conversations } from "../schema.ts";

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
