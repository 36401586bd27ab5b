import type { RouteReply } from "@rejoin/protocol";
import { eq, lt } from "drizzle-orm";
import type { Database } from "./database/database.ts";
import { firstUnreadId, readSeq } from "./read/attention.ts";
import { findConversation, type UserAccess } from "./read/conversations.ts";
import { conversations, readMarks } from "./schema.ts";

/** How far each user has read. Like stars, the marks are their own, and no part of a conversation's feed. */
export class ReadMarks {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get(access: UserAccess): Promise<RouteReply<"getReadMark">> {
    return this.#database.snapshot(async (db) => {
      await findConversation(db, access);
      const [mark] = await db
        .select({ seq: readSeq(access.userId), firstUnreadId: firstUnreadId(access.userId) })
        .from(conversations)
        .where(eq(conversations.id, access.conversationId));
      return mark as RouteReply<"getReadMark">;
    });
  }

  /** Never backwards, since a device can be behind, and never past the head. Says whether the mark moved. */
  advance(access: UserAccess, to: number): Promise<boolean> {
    return this.#database.run(async (db) => {
      const seq = Math.min(to, (await findConversation(db, access)).head);
      const target = [readMarks.conversationId, readMarks.userId];
      const moved = await db
        .insert(readMarks)
        .values({ ...access, seq })
        .onConflictDoUpdate({ target, set: { seq }, setWhere: lt(readMarks.seq, seq) })
        .returning({ seq: readMarks.seq });
      return moved.length > 0;
    });
  }
}
