import type { PushTarget } from "@rejoin/protocol";
import { and, eq, inArray, or, type SQL, sql } from "drizzle-orm";
import type { Database } from "./database/database.ts";
import type { UserAccess } from "./read/conversations.ts";
import { credentials, pushTargets, readMarks } from "./schema.ts";

export interface PushDevice extends PushTarget {
  credentialId: string;
  userId: string;
}

/** Where each device wants its notifications. A row goes with its credential, so a revoked device gets no more. */
export class PushTargets {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** An endpoint is one browser's, so it is taken from whoever was signed in there before. */
  set(credentialId: string, { endpoint, keys }: PushTarget): Promise<void> {
    return this.#database.transaction(async (db) => {
      await db
        .delete(pushTargets)
        .where(or(eq(pushTargets.credentialId, credentialId), eq(pushTargets.endpoint, endpoint)));
      await db.insert(pushTargets).values({ credentialId, endpoint, keys }).onConflictDoNothing();
    });
  }

  /** With an endpoint, only if the device has not moved to another. */
  async remove(credentialId: string, endpoint?: string): Promise<void> {
    const unmoved = endpoint === undefined ? undefined : eq(pushTargets.endpoint, endpoint);
    await this.#database.run((db) =>
      db.delete(pushTargets).where(and(eq(pushTargets.credentialId, credentialId), unmoved)),
    );
  }

  /** Notes that a device holds a notice of a conversation, which is out of date once that is read as far as `seq`. */
  async noteNotice(credentialId: string, conversationId: string, seq: number): Promise<void> {
    const notices = sql`${pushTargets.notices} || jsonb_build_object(${conversationId}::text, ${seq}::bigint)`;
    await this.#database.run((db) =>
      db.update(pushTargets).set({ notices }).where(eq(pushTargets.credentialId, credentialId)),
    );
  }

  /** A user's devices whose notice of a conversation has been read. Each is given once, to one server. */
  takeReadNotices({ conversationId, userId }: UserAccess): Promise<PushDevice[]> {
    const { credentialId, endpoint, keys, notices } = pushTargets;
    const readSeq = sql`(select seq from ${readMarks} where conversation_id = ${conversationId} and user_id = ${userId})`;
    const isRead = sql`(${notices} ->> ${conversationId}::text)::bigint <= ${readSeq}`;
    return this.#database.run((db) =>
      db
        .update(pushTargets)
        .set({ notices: sql`${notices} - ${conversationId}::text` })
        .from(credentials)
        .where(and(eq(credentials.id, credentialId), eq(credentials.userId, userId), isRead))
        .returning({ credentialId, endpoint, keys, userId: credentials.userId }),
    );
  }

  async find(credentialId: string): Promise<PushDevice | undefined> {
    return (await this.#select(eq(credentials.id, credentialId)))[0];
  }

  list(userIds: string[]): Promise<PushDevice[]> {
    return this.#select(inArray(credentials.userId, userIds));
  }

  #select(where: SQL): Promise<PushDevice[]> {
    const { credentialId, endpoint, keys } = pushTargets;
    return this.#database.run((db) =>
      db
        .select({ credentialId, endpoint, keys, userId: credentials.userId })
        .from(pushTargets)
        .innerJoin(credentials, eq(credentials.id, credentialId))
        .where(where),
    );
  }
}
