import { and, eq, inArray, isNotNull, not, sql } from "drizzle-orm";
import type { Database } from "./database/database.ts";
import { conversations, type TurnRow, turns } from "./schema.ts";

export type ChangingTurn = Pick<TurnRow, "id" | "status" | "changes" | "changeDetails">;

const { id, status, changes, changeDetails } = turns;
const checkpointId = sql<string>`${changes}::json ->> 'checkpointId'`;

/** What turns did to their folders' files. The caller checks access. */
export class TurnChangeRows {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async find(conversationId: string, turnId: string): Promise<ChangingTurn | undefined> {
    const where = and(eq(turns.conversationId, conversationId), eq(id, turnId));
    const read = await this.#database.run((db) =>
      db.select({ id, status, changes, changeDetails }).from(turns).where(where),
    );
    return read[0];
  }

  /** Those that reached a coding agent, in the order in which they ran. */
  list(conversationId: string): Promise<ChangingTurn[]> {
    const where = and(eq(turns.conversationId, conversationId), isNotNull(changes));
    return this.#database.run((db) =>
      db
        .select({ id, status, changes, changeDetails })
        .from(turns)
        .where(where)
        .orderBy(turns.startsAfter, turns.completedAt, turns.ordinal),
    );
  }

  async listCheckpointIds(conversationId: string): Promise<string[]> {
    const where = and(eq(turns.conversationId, conversationId), isNotNull(checkpointId));
    const rows = await this.#database.run((db) => db.select({ checkpointId }).from(turns).where(where));
    return rows.map((row) => row.checkpointId);
  }

  /** Those that a turn of any conversation names, such as a fork's copy of a deleted turn. */
  async findNamed(checkpointIds: string[]): Promise<string[]> {
    const rows = await this.#database.run((db) =>
      db.selectDistinct({ checkpointId }).from(turns).where(inArray(checkpointId, checkpointIds)),
    );
    return rows.map((row) => row.checkpointId);
  }

  async findLive(conversationIds: string[]): Promise<string[]> {
    const where = and(inArray(conversations.id, conversationIds), not(conversations.deleted));
    const rows = await this.#database.run((db) => db.select({ id: conversations.id }).from(conversations).where(where));
    return rows.map((row) => row.id);
  }
}
