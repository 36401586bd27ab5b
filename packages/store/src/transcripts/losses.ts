import { and, desc, eq, inArray, isNull, ne, not, type SQL } from "drizzle-orm";
import type { Database, Db } from "../database/database.ts";
import { listedFor } from "../read/lists.ts";
import { type ConversationRow, conversations, transcripts } from "../schema.ts";
import { ofItsConversation } from "./files.ts";

type Lost = Pick<ConversationRow, "id" | "title">;

/** What the owner has been told of history that has left the disk. It is stored, so that each loss is told of once. */
export class Losses {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Takes on the telling of those that nobody has told of. False if there are none. */
  async claimUntold(): Promise<boolean> {
    const claimed = await this.#database.run((db) =>
      db
        .update(transcripts)
        .set({ lossTold: "announced" })
        .where(and(isNull(transcripts.lossTold), isLost(db)))
        .returning({ id: transcripts.id }),
    );
    return claimed.length > 0;
  }

  listUnseen(ownerId: string): Promise<Lost[]> {
    return this.#list(ownerId, undefined, eq(transcripts.lossTold, "announced"));
  }

  list(ownerId: string, project?: string): Promise<Lost[]> {
    return this.#list(ownerId, project);
  }

  async markSeen(): Promise<void> {
    await this.#database.run((db) => db.update(transcripts).set({ lossTold: "seen" }).where(isLost(db)));
  }

  /** It is back on disk, so its next loss is news again. */
  async forget(id: string): Promise<void> {
    await this.#database.run((db) => db.update(transcripts).set({ lossTold: null }).where(eq(transcripts.id, id)));
  }

  /** Newest first. A subagent that has gone with its parent is no loss of its own. */
  #list(ownerId: string, project: string | undefined, only?: SQL): Promise<Lost[]> {
    return this.#database.run((db) =>
      db
        .select({ id: conversations.id, title: conversations.title })
        .from(transcripts)
        .innerJoin(conversations, ofItsConversation)
        .where(and(only, listedFor(ownerId, { gone: true, subagents: false, project })))
        .orderBy(desc(conversations.updatedAt)),
    );
  }
}

function isLost(db: Db): SQL {
  const lost = and(ne(conversations.disk, "present"), not(conversations.deleted), isNull(conversations.trashedAt));
  return inArray(transcripts.id, db.select({ id: conversations.id }).from(conversations).where(lost));
}
