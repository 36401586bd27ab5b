import type { Capture } from "@rejoin/link";
import { assertNotTrashed } from "@rejoin/protocol";
import { and, desc, eq, inArray, isNotNull, isNull, not } from "drizzle-orm";
import type { Database, Db } from "./database/database.ts";
import { findConversation } from "./read/conversations.ts";
import { type ConversationRow, conversations, type PaneRow, panes } from "./schema.ts";

type ConversationPanes = Pick<ConversationRow, "id" | "title" | "workspace"> & { panes: PaneRow[] };

/** Terminal panes and their pins. What a pane shows is not stored. */
export class PaneRows {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  list(conversationId: string): Promise<PaneRow[]> {
    return this.#database.run((db) =>
      db.select().from(panes).where(eq(panes.conversationId, conversationId)).orderBy(panes.slot),
    );
  }

  async find(id: string): Promise<PaneRow | undefined> {
    return (await this.#database.run((db) => db.select().from(panes).where(eq(panes.id, id))))[0];
  }

  async listOpenIds(hostId: string): Promise<string[]> {
    const where = and(eq(panes.hostId, hostId), not(panes.closed));
    const rows = await this.#database.run((db) =>
      db.select({ id: panes.id }).from(panes).where(where).orderBy(panes.id),
    );
    return rows.map(({ id }) => id);
  }

  /** Replaces a conversation's panes with what `change` makes of them, under its lock. Gives them once committed. */
  change(conversationId: string, change: (rows: PaneRow[]) => PaneRow[]): Promise<PaneRow[]> {
    const its = eq(panes.conversationId, conversationId);
    return this.#database.transaction(async (db) => {
      await db
        .select({ id: conversations.id })
        .from(conversations)
        .where(eq(conversations.id, conversationId))
        .for("update");
      assertNotTrashed(await findConversation(db, { conversationId, userId: null }));
      const rows = change(await db.select().from(panes).where(its));
      await db.delete(panes).where(its);
      if (rows.length > 0) await db.insert(panes).values(rows);
      return rows;
    });
  }

  /** For a host's start. What was running is given once, so a crash does not bring back an older start's commands. */
  takeForStart(hostId: string): Promise<PaneRow[]> {
    const its = eq(panes.hostId, hostId);
    return this.#database.transaction(async (db) => {
      const rows = await db.select().from(panes).where(its).for("update");
      await db.delete(panes).where(and(its, panes.hidden));
      await db.update(panes).set({ capture: null, initialState: null }).where(its);
      return rows;
    });
  }

  /** For a host's clean quit. A hidden split does not outlive it. */
  saveForQuit(hostId: string, captures: Record<string, Capture>): Promise<void> {
    const its = eq(panes.hostId, hostId);
    return this.#database.transaction(async (db) => {
      await db.delete(panes).where(and(its, panes.hidden));
      for (const [id, capture] of Object.entries(captures)) {
        await db
          .update(panes)
          .set({ capture })
          .where(and(its, eq(panes.id, id)));
      }
    });
  }

  async clearCaptures(): Promise<number> {
    const cleared = await this.#database.run((db) =>
      db.update(panes).set({ capture: null }).where(isNotNull(panes.capture)).returning({ id: panes.id }),
    );
    return cleared.length;
  }

  /** Each of a user's own conversations, newest first. */
  tree(ownerId: string): Promise<ConversationPanes[]> {
    const { id, title, workspace } = conversations;
    const theirs = and(eq(conversations.ownerId, ownerId), not(conversations.deleted), isNull(conversations.trashedAt));
    return this.#database.snapshot(async (db) => {
      const listed = await db
        .select({ id, title, workspace })
        .from(conversations)
        .where(theirs)
        .orderBy(desc(conversations.updatedAt), desc(conversations.serial));
      const ids = db.select({ id }).from(conversations).where(theirs);
      const rows = await db.select().from(panes).where(inArray(panes.conversationId, ids)).orderBy(panes.slot);
      return listed.map((one) => ({ ...one, panes: rows.filter((row) => row.conversationId === one.id) }));
    });
  }
}

/** Closes all of a conversation's panes, under its lock. A row stays only for its pin's sake. */
export async function closePanes(db: Db, conversationId: string): Promise<void> {
  const its = eq(panes.conversationId, conversationId);
  await db.delete(panes).where(and(its, isNull(panes.pin)));
  await db
    .update(panes)
    .set({ closed: true, hidden: false, capture: null, initialCommand: null, initialState: null })
    .where(its);
}
