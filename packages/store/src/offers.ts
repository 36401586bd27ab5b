import type { Offer } from "@rejoin/protocol";
import { eq } from "drizzle-orm";
import type { Database } from "./database/database.ts";
import { isHeldAlive } from "./read/conversations.ts";
import { offers } from "./schema.ts";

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

  save(conversationId: string, offer: Offer): Promise<void> {
    return this.#database.transaction(async (db) => {
      if (!(await isHeldAlive(db, conversationId))) return;
      await db
        .insert(offers)
        .values({ conversationId, offer })
        .onConflictDoUpdate({ target: offers.conversationId, set: { offer } });
    });
  }
}
