import { and, eq, sql } from "drizzle-orm";
import { arrayOf, isAmong, upsertAll } from "../database/bulk.ts";
import type { Database, Db } from "../database/database.ts";
import { isHeldAlive } from "../read/conversations.ts";
import { messageAliases, messages, readMarks, stars } from "../schema.ts";

/** From an id that a message is known by, to its row's. */
export type Aliases = Map<string, string>;

/** What it takes for stars, links and read marks to follow imported messages when their rows are written again. */
export class ImportedRows {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Those that are named, or else all. */
  findAliases(conversationId: string, named?: string[]): Promise<Aliases> {
    return this.#database.run((db) => findAliases(db, conversationId, named));
  }

  async saveAliases(conversationId: string, aliases: Aliases): Promise<void> {
    if (aliases.size === 0) return;
    const rows = [...aliases].map(([alias, messageId]) => ({ conversationId, alias, messageId }));
    const key = [messageAliases.conversationId, messageAliases.alias];
    await this.#database.transaction(async (db) => {
      if (await isHeldAlive(db, conversationId)) await db.execute(upsertAll(messageAliases, key, rows));
    });
  }

  /** The ids that no new row may have. */
  async listUsedIds(conversationId: string, named?: string[]): Promise<Set<string>> {
    const where = and(eq(messages.conversationId, conversationId), named && isAmong([messages.id], [named]));
    const rows = await this.#database.run((db) => db.select({ id: messages.id }).from(messages).where(where));
    return new Set(rows.map(({ id }) => id));
  }

  listReadMarks(conversationId: string): Promise<{ userId: string; seq: number }[]> {
    return this.#database.run((db) => db.select().from(readMarks).where(eq(readMarks.conversationId, conversationId)));
  }

  /** Moves the stars of deleted rows to their successors, and each user's mark past the last message that they had read. */
  async carryOver(conversationId: string, lastRead: Record<string, string>): Promise<void> {
    const readers = sql`unnest(${arrayOf(readMarks.userId, Object.keys(lastRead))},
      ${arrayOf(messages.id, Object.values(lastRead))}) as reader (user_id, message_id)`;
    await this.#database.run((db) =>
      db.execute(sql`
        with moved as (
          delete from ${stars} using ${messageAliases} a, ${messages} m
          where stars.conversation_id = ${conversationId} and m.deleted
            and (m.conversation_id, m.id) = (stars.conversation_id, stars.message_id)
            and (a.conversation_id, a.alias) = (m.conversation_id, m.id)
          returning stars.user_id, a.message_id
        ), starred as (
          insert into ${stars} (conversation_id, user_id, message_id)
          select ${conversationId}, user_id, message_id from moved on conflict do nothing
        )
        update ${readMarks} set seq = greatest(seq, (
          select max(seq) from ${messages} where conversation_id = ${conversationId} and not deleted and ordinal <= (
            select ordinal from ${messages} where conversation_id = ${conversationId} and id = reader.message_id)))
        from ${readers} where conversation_id = ${conversationId} and read_marks.user_id = reader.user_id`),
    );
  }
}

export async function findAliases(db: Db, conversationId: string, named?: string[]): Promise<Aliases> {
  const rows = await db
    .select()
    .from(messageAliases)
    .where(and(eq(messageAliases.conversationId, conversationId), named && isAmong([messageAliases.alias], [named])));
  return new Map(rows.map(({ alias, messageId }) => [alias, messageId]));
}
