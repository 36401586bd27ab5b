import { MAX_STARS, RejoinError } from "@rejoin/protocol";
import { and, eq, ne, not, sql } from "drizzle-orm";
import type { Db } from "./database/database.ts";
import { findConversation, type UserAccess } from "./read/conversations.ts";
import { messages, stars } from "./schema.ts";

/** Stars are each user's own, so reading a conversation is enough to set them, and they are no part of its feed. */
export async function setStarred(db: Db, access: UserAccess, messageId: string, starred: boolean): Promise<void> {
  const { conversationId, userId } = access;
  await findConversation(db, access);
  const theirs = and(eq(stars.conversationId, conversationId), eq(stars.userId, userId));
  if (!starred) {
    await db.delete(stars).where(and(theirs, eq(stars.messageId, messageId)));
    return;
  }
  const itself = and(eq(messages.conversationId, conversationId), eq(messages.id, messageId), not(messages.deleted));
  if ((await db.$count(messages, itself)) === 0)
    throw new RejoinError("not_found", `There is no message "${messageId}".`);
  const isShown = sql`exists (select from ${messages} m
    where m.conversation_id = ${conversationId} and m.id = ${stars.messageId} and not m.deleted)`;
  if ((await db.$count(stars, and(theirs, ne(stars.messageId, messageId), isShown))) >= MAX_STARS) {
    throw new RejoinError("too_large", `A conversation can have at most ${MAX_STARS} stars.`);
  }
  await db.insert(stars).values({ conversationId, userId, messageId }).onConflictDoNothing();
}
