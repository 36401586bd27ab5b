import { RejoinError, type User } from "@rejoin/protocol";
import { and, eq, exists } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { messages, users } from "../schema.ts";
import { type Access, findConversation } from "./conversations.ts";

/** A reader may learn the name of whoever has written in the conversation, even if they have since been removed. */
export async function findAuthor(db: Db, access: Access, userId: string): Promise<User> {
  await findConversation(db, access);
  const written = db
    .select({ id: messages.id })
    .from(messages)
    .where(and(eq(messages.conversationId, access.conversationId), eq(messages.userId, userId)));
  const [author] = await db
    .select({ id: users.id, name: users.name })
    .from(users)
    .where(and(eq(users.id, userId), exists(written)));
  if (!author) throw new RejoinError("not_found", "No such user has written in this conversation.");
  return author;
}
