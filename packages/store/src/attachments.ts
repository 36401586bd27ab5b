import { createHash } from "node:crypto";
import { type Attachment, type Clock, RejoinError } from "@rejoin/protocol";
import { and, eq, inArray, isNotNull, lte, type SQL, sql } from "drizzle-orm";
import { arrayOf } from "./database/bulk.ts";
import type { Database, Db } from "./database/database.ts";
import type { Quotas } from "./quotas/quotas.ts";
import type { Claim } from "./quotas/user-quota.ts";
import { WEIGHTS } from "./quotas/weights.ts";
import { type Access, assertAllowed, findConversation } from "./read/conversations.ts";
import { attachments, contentParts, contents, conversations } from "./schema.ts";

/** A multiple of three, so that the parts' base64 can be joined. */
const PART_BYTES = 384 * 1024;
/** How long one is kept that no prompt names. */
export const UNUSED_LIFETIME_MS = 7 * 24 * 60 * 60_000;

type Row = typeof attachments.$inferSelect;

const toAttachment = ({ id, name, mediaType, size }: Row): Attachment => ({ id, name, mediaType, size });
const among = (conversationId: string, ids: string[]): SQL | undefined =>
  and(eq(attachments.conversationId, conversationId), inArray(attachments.id, ids));

/** The files that go with prompts. */
export class Attachments {
  readonly #database: Database;
  readonly #quotas: Quotas;
  readonly #clock: Clock;

  constructor(database: Database, quotas: Quotas, clock: Clock) {
    this.#quotas = quotas;
    this.#database = database;
    this.#clock = clock;
  }

  /** So that an upload can be refused before its body is read. */
  async assertMayAdd(access: Access): Promise<void> {
    assertAllowed(await this.#database.run((db) => findConversation(db, access)), access, "write");
  }

  /** Adding the same bytes under the same id again changes nothing. */
  add(access: Access, fields: Omit<Attachment, "size">, bytes: Buffer): Promise<Attachment> {
    const { conversationId } = access;
    const sha256 = createHash("sha256").update(bytes).digest("hex");
    const weight = WEIGHTS.attachment + bytes.length;
    const store = async (db: Db, claim: Claim): Promise<Attachment> => {
      if ((await db.$count(attachments, among(conversationId, [fields.id]))) === 0) claim(weight);
      await storeContent(db, sha256, bytes);
      // Under the conversation's lock, so that none is left behind by a deletion. It is taken late, since it holds up writes.
      const [live] = await db.select().from(conversations).where(eq(conversations.id, conversationId)).for("share");
      assertAllowed(live, access, "write");
      const row = { ...fields, conversationId, sha256, size: bytes.length, expiresAt: this.#nextExpiry() };
      await db.insert(attachments).values(row).onConflictDoNothing();
      const stored = await findRow(db, conversationId, fields.id);
      if (stored.sha256 === sha256) return toAttachment(stored);
      throw new RejoinError("conflict", `The id "${fields.id}" belongs to another attachment.`);
    };
    return this.#quotas.spend(access.userId, weight, (claim) => this.#database.transaction((db) => store(db, claim)));
  }

  /** For a prompt that is about to name them. Their time is renewed first, so that no sweep comes in between. */
  reserve(access: Access, ids: string[]): Promise<Attachment[]> {
    const wanted = among(access.conversationId, ids);
    return this.#database.run(async (db) => {
      assertAllowed(await findConversation(db, access), access, "write");
      await db
        .update(attachments)
        .set({ expiresAt: this.#nextExpiry() })
        .where(and(wanted, isNotNull(attachments.expiresAt)));
      const rows = await db.select().from(attachments).where(wanted);
      return [...new Set(ids)].map((id) => {
        const row = rows.find((one) => one.id === id);
        if (row) return toAttachment(row);
        throw new RejoinError("conflict", `The attachment "${id}" has not been uploaded to this conversation.`);
      });
    });
  }

  get(access: Access, id: string): Promise<Attachment> {
    return this.#database.run(async (db) => {
      await findConversation(db, access);
      return toAttachment(await findRow(db, access.conversationId, id));
    });
  }

  /** Parts are numbered from 0, and each is in base64. Null is past the last. */
  readPart(access: Access, id: string, number: number): Promise<string | null> {
    return this.#database.run(async (db) => {
      await findConversation(db, access);
      const { sha256, size, name } = await findRow(db, access.conversationId, id);
      if (number * PART_BYTES >= size) return null;
      const [part] = await db
        .select({ base64: sql<string>`encode(${contentParts.bytes}, 'base64')` })
        .from(contentParts)
        .where(and(eq(contentParts.sha256, sha256), eq(contentParts.number, number)));
      if (!part) throw new RejoinError("not_found", `The database has lost part of "${name}".`);
      return part.base64.replaceAll("\n", "");
    });
  }

  /** All its parts, in base64. */
  async *read(access: Access, id: string): AsyncGenerator<string> {
    for (let number = 0; ; number++) {
      const part = await this.readPart(access, id, number);
      if (part === null) return;
      yield part;
    }
  }

  /** Removes the uploads that no prompt has used in time, and then their bytes. */
  async sweep(): Promise<void> {
    const isDue = lte(attachments.expiresAt, new Date(this.#clock.now()));
    const prompts = sql`
      select from messages m left join turns t on (t.conversation_id, t.id) = (m.conversation_id, m.turn_id)
      where m.conversation_id = attachments.conversation_id and m.prompt_index is not null
        and strpos(m.data, '"' || attachments.id || '"') > 0`;
    await this.#database.run(async (db) => {
      await db
        .update(attachments)
        .set({ expiresAt: null })
        .where(and(isDue, sql`exists (${prompts} and t.status is distinct from 'queued')`));
      await db
        .update(attachments)
        .set({ expiresAt: this.#nextExpiry() })
        .where(and(isDue, sql`exists (${prompts})`));
      await db.delete(attachments).where(isDue);
    });
    await this.dropUnnamed();
  }

  /** Removes the bytes that no attachment names. */
  async dropUnnamed(): Promise<void> {
    const isUnnamed = sql`not exists (select from attachments where attachments.sha256 = contents.sha256)`;
    await this.#database.transaction(async (db) => {
      // An upload of the same bytes holds this lock. One that has just let go of it is seen by the second statement.
      const locked = await db.select().from(contents).where(isUnnamed).for("update", { skipLocked: true });
      if (locked.length === 0) return;
      const hashes = locked.map(({ sha256 }) => sha256);
      await db
        .delete(contents)
        .where(and(sql`${contents.sha256} = any(${arrayOf(contents.sha256, hashes)})`, isUnnamed));
    });
  }

  #nextExpiry(): Date {
    return new Date(this.#clock.now() + UNUSED_LIFETIME_MS);
  }
}

async function findRow(db: Db, conversationId: string, id: string): Promise<Row> {
  const [row] = await db
    .select()
    .from(attachments)
    .where(among(conversationId, [id]));
  if (!row) throw new RejoinError("not_found", "There is no such attachment.");
  return row;
}

/** It leaves the content's row locked. Only the parts that are not there yet are written. */
async function storeContent(db: Db, sha256: string, bytes: Buffer): Promise<void> {
  await db.insert(contents).values({ sha256 }).onConflictDoUpdate({ target: contents.sha256, set: { sha256 } });
  const stored = await db
    .select({ number: contentParts.number })
    .from(contentParts)
    .where(eq(contentParts.sha256, sha256));
  for (let number = 0; number * PART_BYTES < bytes.length; number++) {
    if (stored.some((part) => part.number === number)) continue;
    const part = bytes.subarray(number * PART_BYTES, (number + 1) * PART_BYTES);
    await db.insert(contentParts).values({ sha256, number, bytes: part });
  }
}
