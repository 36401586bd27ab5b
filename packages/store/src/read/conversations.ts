import { type AccessLevel, accessOf, conversationNotFound, RejoinError } from "@rejoin/protocol";
import { and, eq, isNull, not, sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import { type Db, prepared } from "../database/database.ts";
import { currentEpoch } from "../epochs.ts";
import { type ConversationRow, conversations } from "../schema.ts";

/** A conversation, as reached by a user or, with no `userId`, by the server itself. */
export interface Access {
  conversationId: string;
  userId: string | null;
}

export interface UserAccess extends Access {
  userId: string;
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

type HeadRow = Pick<ConversationRow, "head" | "epochs" | "lastMessageOrdinal" | "lastTurnOrdinal">;
export type Heads = Map<string, HeadRow & { readers: string[]; currentEpoch: number }>;

const selectHeads = prepared((db) => {
  const { id, head, epochs, lastMessageOrdinal, lastTurnOrdinal, ownerId, members, deleted } = conversations;
  return db
    .select({ id, head, epochs, lastMessageOrdinal, lastTurnOrdinal, ownerId, members, currentEpoch })
    .from(conversations)
    .where(and(sql`${id} = any(${arrayOf(id, sql.placeholder("ids"))})`, not(deleted)));
});

/** For those of the conversations that still exist. */
export async function readHeads(db: Db, ids: string[]): Promise<Heads> {
  const rows = await selectHeads(db).execute({ ids });
  return new Map(rows.map((row) => [row.id, Object.assign(row, { readers: readersOf(row) })]));
}

export async function listIdsWithoutOptions(db: Db, agent: string): Promise<string[]> {
  const isWanted = and(eq(conversations.agent, agent), isNull(conversations.options), not(conversations.deleted));
  return (await db.select({ id: conversations.id }).from(conversations).where(isWanted)).map(({ id }) => id);
}
