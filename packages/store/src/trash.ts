import { type Clock, ignoreNotFound, RejoinError, TRASH_LIFETIME_MS } from "@rejoin/protocol";
import { and, eq, isNotNull, lte, type SQL } from "drizzle-orm";
import type { Database } from "./database/database.ts";
import { type Access, assertAllowed, findConversation } from "./read/conversations.ts";
import { type ConversationRow, conversations, transcripts } from "./schema.ts";
import type { Transcripts } from "./transcripts/transcripts.ts";
import type { Changeset } from "./write/changeset.ts";
import type { Mutation } from "./write/mutation.ts";

/** What the trash needs of the store. */
interface Writes {
  transcripts: Transcripts;
  mutate<Result>(mutation: Mutation<Result>): Promise<Result>;
  deleteConversation(access: Access, assertDue: (conversation: ConversationRow) => void): Promise<void>;
}

/** Ends what a conversation is doing, in the commit that moves it to the trash. */
type StopWork = (changeset: Changeset) => void;

const asServer = (conversationId: string): Access => ({ conversationId, userId: null });

/** Moves conversations to the trash and out of it. Who may do what meanwhile is decided by `assertAllowed`. */
export class Trash {
  readonly #database: Database;
  readonly #store: Writes;
  readonly #clock: Clock;

  constructor(database: Database, store: Writes, clock: Clock) {
    this.#database = database;
    this.#store = store;
    this.#clock = clock;
  }

  async has(conversationId: string): Promise<boolean> {
    const where = and(eq(conversations.id, conversationId), isNotNull(conversations.trashedAt));
    return (await this.#database.run((db) => db.$count(conversations, where))) > 0;
  }

  /** Refuses anyone who may not move it in or out. */
  async assertMayMove(access: Access): Promise<void> {
    const row = await this.#database.run((db) => findConversation(db, access));
    assertAllowed(row, { ...access, evenInTrash: true }, "own");
  }

  /** Its subagents follow it. Asking again keeps the first time, and finishes what a crash left half done. */
  async add(access: Access, stopWork: StopWork): Promise<void> {
    const trashedAt = await this.#moveIn(access, new Date(this.#clock.now()), stopWork);
    for (const { id } of await this.#listDescendants(access.conversationId)) {
      await this.#moveIn(asServer(id), trashedAt, stopWork).catch(ignoreNotFound);
    }
  }

  /** For a subagent that has only just begun, and so missed its parent's move. */
  async followParent(conversationId: string): Promise<void> {
    const parent = await this.#findTrashedParent(conversationId);
    if (!parent?.trashedAt) return;
    await this.#moveIn(asServer(conversationId), parent.trashedAt, () => {});
    // The parent may have been restored in between.
    if (!(await this.has(parent.id))) await this.#moveOut(conversationId);
  }

  /** The subagents that went with it come back too. So does its parent, whose deletion would otherwise take it along. */
  async takeOut(access: Access): Promise<void> {
    await this.assertMayMove(access);
    const line = new Map<string, ConversationRow>();
    let next: ConversationRow | undefined = await this.#database.run((db) => findConversation(db, access));
    for (; next && !line.has(next.id); next = await this.#findTrashedParent(next.id)) line.set(next.id, next);

    for (const { id, trashedAt: since } of [...line.values()].reverse()) {
      if (!since) continue;
      // Subagents first, so that after a crash their parent is still there to be restored again.
      for (const subagent of await this.#listDescendants(id)) {
        if (subagent.trashedAt && subagent.trashedAt >= since) await this.#moveOut(subagent.id).catch(ignoreNotFound);
      }
      await this.#moveOut(id);
    }
  }

  /** Deletes it for good, unless it has been restored or has come since `until`. */
  delete(access: Access, until?: Date): Promise<void> {
    return this.#store.deleteConversation(access, ({ trashedAt }) => {
      if (!trashedAt || (until && trashedAt > until))
        throw new RejoinError("conflict", "This conversation is not in the trash. It may have been restored.");
    });
  }

  /** Gives how many it has deleted. */
  empty(ownerId: string, until?: Date): Promise<number> {
    return this.#deleteAll(eq(conversations.ownerId, ownerId), until);
  }

  /** Any number of servers may do this at once. */
  deleteExpired(): Promise<number> {
    return this.#deleteAll(undefined, new Date(this.#clock.now() - TRASH_LIFETIME_MS));
  }

  async #deleteAll(only: SQL | undefined, until: Date | undefined): Promise<number> {
    const { id, trashedAt } = conversations;
    const isDue = and(only, until ? lte(trashedAt, until) : isNotNull(trashedAt));
    const due = await this.#database.run((db) => db.select({ id }).from(conversations).where(isDue).orderBy(id));
    let restored = 0;
    for (const conversation of due) {
      await this.delete(asServer(conversation.id), until).catch((error) => {
        if (RejoinError.from(error).code === "conflict") restored++;
        else ignoreNotFound(error);
      });
    }
    return due.length - restored;
  }

  #moveIn(access: Access, trashedAt: Date, stopWork: StopWork): Promise<Date> {
    return this.#store.mutate({
      ...access,
      level: "own",
      evenInTrash: true,
      needs: { unfinished: true },
      apply(changeset) {
        if (changeset.conversation.trashedAt) return changeset.conversation.trashedAt;
        stopWork(changeset);
        changeset.putConversation({ trashedAt });
        return trashedAt;
      },
    });
  }

  #moveOut(conversationId: string): Promise<void> {
    return this.#store.mutate({
      ...asServer(conversationId),
      needs: {},
      apply(changeset) {
        if (changeset.conversation.trashedAt) changeset.putConversation({ trashedAt: null });
      },
    });
  }

  async #findTrashedParent(id: string): Promise<ConversationRow | undefined> {
    const [row] = await this.#database.run((db) =>
      db
        .select({ parent: conversations })
        .from(transcripts)
        .innerJoin(conversations, eq(conversations.id, transcripts.parentId))
        .where(and(eq(transcripts.id, id), isNotNull(conversations.trashedAt))),
    );
    return row?.parent;
  }

  /** Its subagents, at any depth. Files can name each other as parents, hence `seen`. */
  async #listDescendants(id: string, seen = new Set([id])): Promise<ConversationRow[]> {
    const found: ConversationRow[] = [];
    for (const subagent of await this.#store.transcripts.listSubagents(id)) {
      if (seen.has(subagent.id)) continue;
      found.push(subagent, ...(await this.#listDescendants(subagent.id, seen.add(subagent.id))));
    }
    return found;
  }
}
