import type { Chunk, Root, RouteReply, Usage } from "@rejoin/protocol";
import { and, asc, desc, eq, getTableColumns, inArray, ne, not, notExists, or, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { type Database, prepared } from "../database/database.ts";
import { escapeText } from "../exact-text.ts";
import { isHeldAlive } from "../read/conversations.ts";
import {
  type ConversationRow,
  conversations,
  type ReaderCheckpoint,
  type RevisionRow,
  readerCheckpoints,
  revisions,
  type SightingRow,
  sightings,
  type TurnRow,
  transcripts,
  turns,
} from "../schema.ts";
import { listOverlapping } from "./copies.ts";
import { discard, setAside } from "./detach.ts";
import { findChunk, isBehind, listDigests, listKnownFiles, markGone, ofItsConversation } from "./files.ts";
import { ImportedRows } from "./imported-rows.ts";
import { Losses } from "./losses.ts";
import { type FileSave, type Saved, saveFile } from "./save.ts";

export interface StoredTranscript {
  transcript: typeof transcripts.$inferSelect;
  conversation: ConversationRow;
  /** Of the transcript itself, and not of its sidecars. Oldest first. */
  revisions: RevisionRow[];
  /** Most recently modified first. */
  sightings: SightingRow[];
  /** Some other transcript continues it. */
  hasForks: boolean;
}

const loadTranscript = prepared((db) =>
  db
    .select({
      transcript: transcripts,
      conversation: conversations,
      revision: revisions,
      sighting: sightings,
      hasForks: sql<boolean>`exists (select from ${transcripts} fork where fork.base_id = ${transcripts.id})`,
    })
    .from(transcripts)
    .innerJoin(conversations, ofItsConversation)
    .leftJoin(revisions, and(eq(revisions.transcriptId, transcripts.id), eq(revisions.sidecar, "")))
    .leftJoin(sightings, eq(sightings.revisionId, revisions.id))
    .where(eq(transcripts.id, sql.placeholder("id")))
    .orderBy(desc(sightings.modifiedAt), desc(revisions.number)),
);

export type DrivenTurn = Pick<
  TurnRow,
  "status" | "startedAt" | "completedAt" | "clockOffsetMs" | "host" | "leaseHolder" | "agentTurnId"
>;

const selectBegunAs = prepared((db) => {
  const isItsOwn = sql`coalesce(${conversations.sourceId}, ${conversations.sessionId}) = ${conversations.sessionId}`;
  return db
    .select({ id: conversations.id })
    .from(conversations)
    .where(and(sql`${conversations.sessionId} = ${sql.placeholder("sourceId")}`, isItsOwn))
    .orderBy(conversations.serial);
});

/** The original bytes of agents' transcripts, and where they have been seen. A transcript's id is its conversation's. */
export class Transcripts {
  readonly rows: ImportedRows;
  readonly losses: Losses;
  readonly #database: Database;

  constructor(database: Database) {
    this.rows = new ImportedRows(database);
    this.losses = new Losses(database);
    this.#database = database;
  }

  save(save: FileSave): Promise<Saved> {
    return this.#database.transaction((db) => saveFile(db, save));
  }

  markGone(host: string, root: string, paths: string[]): Promise<string[]> {
    return this.#database.transaction((db) => markGone(db, host, root, paths));
  }

  setAside(id: string, newId: string): Promise<void> {
    return this.#database.transaction((db) => setAside(db, id, newId));
  }

  discard(id: string): Promise<void> {
    return this.#database.transaction((db) => discard(db, id));
  }

  /** One statement, so that all of it is of one moment. A deleted transcript is found too. */
  async load(id: string): Promise<StoredTranscript | null> {
    const rows = await this.#database.run((db) => loadTranscript(db).execute({ id }));
    const distinct = new Map(rows.flatMap(({ revision }) => (revision ? [[revision.id, revision]] : [])));
    return rows[0]
      ? {
          transcript: rows[0].transcript,
          conversation: rows[0].conversation,
          hasForks: rows[0].hasForks,
          revisions: [...distinct.values()].sort((a, b) => a.number - b.number),
          sightings: rows.flatMap(({ sighting }) => sighting ?? []),
        }
      : null;
  }

  /** The conversation that Rejoin itself began as this session, deleted or not. Its transcript is to join it. */
  async findBegunAs(sourceId: string): Promise<string | undefined> {
    const values = { sourceId: escapeText(sourceId) };
    return (await this.#database.run((db) => selectBegunAs(db).execute(values)))[0]?.id;
  }

  async isDeleted(id: string): Promise<boolean> {
    const deleted = and(eq(conversations.id, id), conversations.deleted);
    return (await this.#database.run((db) => db.$count(conversations, deleted))) > 0;
  }

  /** The turns that Rejoin has given to a coding agent. */
  listDrivenTurns(conversationId: string): Promise<DrivenTurn[]> {
    const { status, startedAt, completedAt, clockOffsetMs, host, leaseHolder, agentTurnId } = turns;
    const where = and(eq(turns.conversationId, conversationId), turns.delivered);
    const columns = { status, startedAt, completedAt, clockOffsetMs, host, leaseHolder, agentTurnId };
    return this.#database.run((db) => db.select(columns).from(turns).where(where));
  }

  /** A session that was reverted has several transcripts, of which the latest is the one that its agent resumes. */
  async findByAnyId(id: string): Promise<string | undefined> {
    const named = or(eq(transcripts.sessionId, id), eq(conversations.sourceId, id));
    const isConversationId = /^[\w-]+$/.test(id) ? eq(transcripts.id, id) : undefined;
    // Not by the conversation's own time, which a prompt moves even if it is refused.
    const lastWritten = sql`(select max(modified_at) from ${revisions} where transcript_id = ${transcripts.id})`;
    return (await this.#list(or(named, isConversationId), lastWritten)).at(-1)?.id;
  }

  listSubagents(id: string): Promise<ConversationRow[]> {
    return this.#list(and(eq(transcripts.parentId, id), ne(transcripts.id, id)));
  }

  /** The transcripts that continue this one. */
  listForks(id: string): Promise<ConversationRow[]> {
    return this.#list(eq(transcripts.baseId, id));
  }

  listOverlapping(id: string): Promise<string[]> {
    return this.#database.run((db) => listOverlapping(db, id));
  }

  /** Those whose conversations a crash left unfinished. */
  listBehind(): Promise<ConversationRow[]> {
    return this.#list(isBehind);
  }

  /** Those whose conversations were written on a basis that does not begin so. */
  listReadOtherwise(basis: string): Promise<ConversationRow[]> {
    return this.#list(sql`not starts_with(${conversations.reading} ->> 'basis', ${basis})`);
  }

  listDamaged(): Promise<ConversationRow[]> {
    return this.#list(sql`${conversations.reading} -> 'problems' <> '[]' and ${conversations.trashedAt} is null`);
  }

  async findCheckpoint(conversationId: string): Promise<ReaderCheckpoint | undefined> {
    const where = eq(readerCheckpoints.conversationId, conversationId);
    // PGlite takes a tenth of a second to decode each megabyte of a `bytea`.
    const memory = sql`encode(${readerCheckpoints.memory}, 'base64')`.mapWith((text) => Buffer.from(text, "base64"));
    const columns = { ...getTableColumns(readerCheckpoints), memory };
    return (await this.#database.run((db) => db.select(columns).from(readerCheckpoints).where(where)))[0];
  }

  async saveCheckpoint(checkpoint: ReaderCheckpoint): Promise<void> {
    const { conversationId } = checkpoint;
    await this.#database.transaction(async (db) => {
      await db.delete(readerCheckpoints).where(eq(readerCheckpoints.conversationId, conversationId));
      if (await isHeldAlive(db, conversationId))
        await db.insert(readerCheckpoints).values(checkpoint).onConflictDoNothing();
    });
  }

  /** Of each, the revision that an importer saw last. One that was only set aside by a Replace does not count. */
  listSidecars(id: string): Promise<RevisionRow[]> {
    return this.#database.run((db) =>
      db
        .selectDistinctOn([revisions.sidecar])
        .from(revisions)
        .where(and(eq(revisions.transcriptId, id), ne(revisions.sidecar, "")))
        .orderBy(
          revisions.sidecar,
          desc(inArray(revisions.id, db.select({ id: sightings.revisionId }).from(sightings))),
          desc(revisions.modifiedAt),
          desc(revisions.number),
        ),
    );
  }

  listKnownFiles(root: Root, after = "", onlyHost?: string): Promise<RouteReply<"listKnownFiles">> {
    return this.#database.run((db) => listKnownFiles(db, root, after, onlyHost));
  }

  listDigests(id: string, sidecar: string | null, endsOnly: boolean): Promise<RouteReply<"listDigests">> {
    return this.#database.run((db) => listDigests(db, id, sidecar, endsOnly));
  }

  findChunk(
    id: string,
    sidecar: string | null,
    revision: number,
    byte: number,
    maxSize?: number,
  ): Promise<Chunk | null> {
    return this.#database.run((db) => findChunk(db, id, sidecar, revision, byte, maxSize));
  }

  async sumUsage(conversationId: string): Promise<Usage> {
    const sum = (field: keyof Usage): SQL<number> =>
      sql`coalesce(sum((${turns.usage}::json ->> ${field})::numeric), 0)`.mapWith(Number);
    const [usage] = await this.#database.run((db) =>
      db
        .select({ inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") })
        .from(turns)
        .where(and(eq(turns.conversationId, conversationId), not(turns.inherited))),
    );
    return usage as Usage;
  }

  async setCopy(revisionId: number, copyId: string): Promise<void> {
    await this.#database.run((db) => db.update(revisions).set({ copyId }).where(eq(revisions.id, revisionId)));
  }

  /** Removes the bytes of deleted transcripts, but not while a fork that is kept cannot be resumed without them. */
  async purgeDeleted(): Promise<void> {
    const fork = alias(transcripts, "fork");
    for (let purged = 1; purged > 0; ) {
      purged = await this.#database.transaction(async (db) => {
        const holding = db.select({ id: revisions.transcriptId }).from(revisions);
        const forks = db
          .select({ id: fork.id })
          .from(fork)
          .where(and(eq(fork.baseId, transcripts.id), ne(fork.id, transcripts.id), inArray(fork.id, holding)));
        // Locked, so that a save which began before the deletion has ended.
        const doomed = await db
          .select({ id: transcripts.id })
          .from(transcripts)
          .innerJoin(conversations, ofItsConversation)
          .where(and(conversations.deleted, inArray(transcripts.id, holding), notExists(forks)))
          .for("update", { of: transcripts });
        for (const { id } of doomed) await db.delete(revisions).where(eq(revisions.transcriptId, id));
        return doomed.length;
      });
    }
  }

  /** Oldest first, and none that is deleted. */
  async #list(where: SQL | undefined, ...firstBy: SQL[]): Promise<ConversationRow[]> {
    const rows = await this.#database.run((db) =>
      db
        .select({ conversation: conversations })
        .from(transcripts)
        .innerJoin(conversations, ofItsConversation)
        .where(and(where, not(conversations.deleted)))
        .orderBy(...firstBy, asc(conversations.updatedAt), asc(conversations.serial)),
    );
    return rows.map(({ conversation }) => conversation);
  }
}
