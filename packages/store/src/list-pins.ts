import { and, eq, type SQL, sql } from "drizzle-orm";
import type { Db } from "./database/database.ts";
import { findConversation, type UserAccess } from "./read/conversations.ts";
import { listPins } from "./schema.ts";

/** On a row of `conversations`. A pin on one version holds for all. */
export const isPinned = (userId: string): SQL<boolean> => sql`coalesce(conversations.family_id, conversations.id) in (
  select coalesce(pinned.family_id, pinned.id) from list_pins join conversations pinned on pinned.id = conversation_id
  where user_id = ${userId})`;

/** Pins are each user's own, so reading a conversation is enough to set one. */
export async function setPinned(db: Db, access: UserAccess, pinned: boolean): Promise<void> {
  const { id, familyId } = await findConversation(db, access);
  const versions = sql`${listPins.conversationId} in (select id from conversations where id = ${id} or family_id = ${familyId})`;
  if (pinned) await db.insert(listPins).values({ conversationId: id, userId: access.userId }).onConflictDoNothing();
  else await db.delete(listPins).where(and(eq(listPins.userId, access.userId), versions));
}
