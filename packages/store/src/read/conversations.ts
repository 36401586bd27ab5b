import { type AccessLevel, accessOf, assertNotTrashed, conversationNotFound, RejoinError } from "@rejoin/protocol";
import { and, eq, isNull, not, sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import { type Db, prepared } from "../database/database.ts";
import { currentEpoch } from "../epochs.ts";
import { type ConversationRow, conversations } from "../schema.ts";

/** A conversation, as reached by a user or, with no `userId`, by the server itself. */
export interface Access {
  conversationId: string;
  userId: string | null;
  /** For the few changes that an owner may make there, such as restoring it. */
  evenInTrash?: boolean;
}

export interface UserAccess extends Access {
  userId: string;
}

const LEVELS: AccessLevel[] = ["read", "write", "own"];

/**
 * The one access check, made on every read and write. In the trash a conversation is its owner's alone, and only to read.
 * The server itself still writes to it, as when a stopped turn ends or a transcript grows.
 */
export function assertAllowed(
  row: ConversationRow | undefined,
  { userId, evenInTrash }: Access,
  needed: AccessLevel,
): asserts row {
  const level = row && !row.deleted && (userId === null ? "own" : accessOf(row, userId));
  if (!level || (row.trashedAt && level !== "own")) throw conversationNotFound();
  if (needed !== "read" && userId !== null && !evenInTrash) assertNotTrashed(row);
  if (LEVELS.indexOf(level) >= LEVELS.indexOf(needed)) return;
  const why =
    needed === "own" ? "Only the conversation's owner may do that." : "This conversation is shared with you to read.";
  throw new RejoinError("forbidden", why);
}

export function readersOf(row: Pick<ConversationRow, "ownerId" | "members" | "trashedAt">): string[] {
  return row.trashedAt ? [row.ownerId] : [row.ownerId, ...Object.keys(row.members)];
}

export async function findConversation(db: Db, access: Access): Promise<ConversationRow> {
  const [row] = await db.select().from(conversations).where(eq(conversations.id, access.conversationId));
  assertAllowed(row, access, "read");
  return row;
}

type HeadRow = Pick<ConversationRow, "head" | "epochs" | "lastMessageOrdinal" | "lastTurnOrdinal" | "trashedAt">;
export type Heads = Map<string, HeadRow & { readers: string[]; currentEpoch: number }>;

const selectHeads = prepared((db) => {
  const { id, head, epochs, lastMessageOrdinal, lastTurnOrdinal, ownerId, members, trashedAt, deleted } = conversations;
  return db
    .select({ id, head, epochs, lastMessageOrdinal, lastTurnOrdinal, ownerId, members, trashedAt, currentEpoch })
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

/** False if the conversation has been deleted. Otherwise it cannot be until the transaction ends, so no row outlives it. */
export async function isHeldAlive(db: Db, id: string): Promise<boolean> {
  const alive = and(eq(conversations.id, id), not(conversations.deleted));
  return (await db.select({ id: conversations.id }).from(conversations).where(alive).for("key share")).length > 0;
}
