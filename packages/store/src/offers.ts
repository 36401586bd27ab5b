import type { Offer } from "@rejoin/protocol";
import { and, eq, not } from "drizzle-orm";
import type { Database } from "./database/database.ts";
import { conversations, offers } from "./schema.ts";

/** What each conversation's coding agent last said that it offers. */
export class OfferRows {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async find(conversationId: string): Promise<Offer | undefined> {
    const where = eq(offers.conversationId, conversationId);
    return (await this.#database.run((db) => db.select().from(offers).where(where)))[0]?.offer;
  }

  /** Under the conversation's lock, so that none is left behind by a deletion. */
  save(conversationId: string, offer: Offer): Promise<void> {
    return this.#database.transaction(async (db) => {
      const isLive = and(eq(conversations.id, conversationId), not(conversations.deleted));
      const live = await db.select({ id: conversations.id }).from(conversations).where(isLive).for("share");
      if (live.length === 0) return;
      await db
        .insert(offers)
        .values({ conversationId, offer })
        .onConflictDoUpdate({ target: offers.conversationId, set: { offer } });
    });
  }
}
