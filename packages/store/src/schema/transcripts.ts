import type { Source } from "@rejoin/protocol";
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, pgTable, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import { bytes, exactJson, exactText, id, position, time } from "./columns.ts";

export const transcripts = pgTable(
  "transcripts",
  {
    /** Its conversation's. The row outlives that, so that a deleted transcript is not imported again. */
    id: id("id").primaryKey(),
    sessionId: exactText("session_id"),
    /** These two can name a transcript that has not been imported. */
    parentId: id("parent_id"),
    baseId: id("base_id"),
    /** Counts the changes that its conversation has to catch up with. */
    version: position("version"),
    /** How far the owner has been told that its history has left the disk. */
    lossTold: text("loss_told").$type<"announced" | "seen">(),
  },
  (table) => [
    index("transcripts_by_parent").on(table.parentId).where(sql`parent_id is not null`),
    index("transcripts_by_base").on(table.baseId).where(sql`base_id is not null`),
  ],
);

/** A run of bytes that one of a transcript's files has held. It only ever grows. */
export const revisions = pgTable(
  "revisions",
  {
    id: bigint("id", { mode: "number" }).primaryKey().generatedByDefaultAsIdentity(),
    transcriptId: id("transcript_id").notNull(),
    /** Empty for the transcript itself. */
    sidecar: exactText("sidecar").notNull(),
    number: integer("number").notNull(),
    size: position("size"),
    /** Null for a sidecar, and for a file with no header. */
    source: exactJson("source").$type<Source>(),
    modifiedAt: time("modified_at").notNull(),
    /** `modifiedAt` as it first was, which dates whatever has no timestamp. */
    beganAt: time("began_at").notNull(),
    /** The conversation that was made to read it in. */
    copyId: id("copy_id"),
  },
  (table) => [uniqueIndex("revisions_by_file").on(table.transcriptId, table.sidecar, table.number)],
);

export const chunks = pgTable(
  "chunks",
  {
    revisionId: position("revision_id").references(() => revisions.id, { onDelete: "cascade" }),
    offset: position("offset"),
    size: integer("size").notNull(),
    sha256: id("sha256").notNull(),
    brotli: bytes("brotli").notNull(),
  },
  (table) => [primaryKey({ columns: [table.revisionId, table.offset] })],
);

/** What an importer last saw at a path. The host is no part of the key, so a machine that is renamed takes its files along. */
export const sightings = pgTable(
  "sightings",
  {
    root: exactText("root").notNull(),
    path: exactText("path").notNull(),
    host: exactText("host").notNull(),
    revisionId: position("revision_id").references(() => revisions.id, { onDelete: "cascade" }),
    /** How much of that revision the file held. */
    size: position("size"),
    /** The rest of the file is still being sent. */
    partial: boolean("partial").notNull().default(false),
    present: boolean("present").notNull(),
    fingerprint: exactText("fingerprint"),
    modifiedAt: time("modified_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.root, table.path] }), index("sightings_by_revision").on(table.revisionId)],
);

/** A reader as it was some way into a long transcript, so that a restart need not read all that again. */
export const readerCheckpoints = pgTable("reader_checkpoints", {
  conversationId: id("conversation_id").primaryKey(),
  basis: text("basis").notNull(),
  bytes: position("bytes"),
  ops: position("ops"),
  memory: bytes("memory").notNull(),
});

export type ReaderCheckpoint = typeof readerCheckpoints.$inferSelect;
export type RevisionRow = typeof revisions.$inferSelect;
export type SightingRow = typeof sightings.$inferSelect;
