import type {
  DiskState,
  JsonObject,
  Manifest,
  MemberAccess,
  Message,
  PaneSlot,
  Project,
  Role,
  Source,
  TranscriptAgent,
  Turn,
  Usage,
} from "@rejoin/protocol";
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  customType,
  index,
  integer,
  jsonb,
  pgTable,
  primaryKey,
  text,
  timestamp,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import { escapeText, unescapeText } from "./exact-text.ts";
import { jsonText } from "./json-text.ts";

/** Who made a row. Only its author may change it. */
export type Author = "writer" | "driver" | "importer";

/** How much of a transcript a conversation shows. It is on the row, so that it moves in one commit with the messages. */
export interface Reading {
  /** Names the bytes and the reader that the messages come from. */
  basis: string;
  /** Counts the bases that it has had, since a deleted message's id cannot be used again. */
  epoch: number;
  revision: number;
  /** The ids of the revisions that it continues, once all of them have been found. */
  ancestors: number[];
  /** False for a stub. */
  hasSubstance: boolean;
  /** How many of the reader's ops are applied. */
  ops: number;
  /** The transcript's `version` when the conversation last caught up with it. */
  version: number;
  /** Rows up to this time were kept from an earlier basis, and are not written again. */
  keptUntil?: number;
}

/** Where each epoch's writes to a conversation begin, oldest first. */
export type EpochStarts = readonly (readonly [epoch: number, firstSeq: number])[];

// Byte order is quicker than a locale's, and the same on every machine.
const id = customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' });
const exactText = customType<{ data: string; driverData: string }>({
  dataType: () => "text",
  toDriver: escapeText,
  fromDriver: unescapeText,
});
// Not `jsonb`, which refuses the escapes that JSON.stringify writes for NUL and lone surrogates.
const exactJson = customType<{ data: unknown; driverData: string }>({
  dataType: () => "text",
  toDriver: (value) => JSON.stringify(value),
  fromDriver: (stored) => JSON.parse(stored),
});
const messageData = customType<{ data: JsonObject; driverData: string }>({
  dataType: () => "text",
  toDriver: jsonText,
  fromDriver: (stored) => JSON.parse(stored),
});
const bytes = customType<{ data: Uint8Array }>({ dataType: () => "bytea" });
const tsvector = customType<{ data: string }>({ dataType: () => "tsvector" });
const time = (name: string) => timestamp(name, { withTimezone: true });
const position = (name: string) => bigint(name, { mode: "number" }).notNull();

export const users = pgTable("users", {
  id: id("id").primaryKey(),
  name: exactText("name").notNull(),
  removed: boolean("removed").notNull().default(false),
  createdAt: time("created_at").notNull(),
});

export const credentials = pgTable("credentials", {
  id: id("id").primaryKey(),
  userId: id("user_id")
    .notNull()
    .references(() => users.id),
  kind: text("kind").$type<"sign-in-link" | "session" | "token">().notNull(),
  hash: id("hash").notNull().unique(),
  createdAt: time("created_at").notNull(),
  expiresAt: time("expires_at"),
  label: exactText("label").notNull().default(""),
  lastUsedAt: time("last_used_at"),
});

export const settings = pgTable("settings", {
  key: id("key").primaryKey(),
  value: exactJson("value").notNull(),
});

/** It has one row. */
export const epoch = pgTable("epoch", { number: position("number") });

export const gateways = pgTable("gateways", {
  id: id("id").primaryKey(),
  machine: exactText("machine").notNull(),
  host: exactText("host").notNull(),
  pid: integer("pid").notNull(),
  draining: boolean("draining").notNull(),
  seenAt: time("seen_at").notNull(),
});

export const conversations = pgTable(
  "conversations",
  {
    id: id("id").primaryKey(),
    /** Orders conversations that were updated in the same millisecond. */
    serial: bigint("serial", { mode: "number" }).notNull().generatedByDefaultAsIdentity(),
    ownerId: id("owner_id")
      .notNull()
      .references(() => users.id),
    /** On the row, so that the access check costs no query of its own, and is made under the same lock as a write. */
    members: jsonb("members").$type<Record<string, MemberAccess>>().notNull().default({}),
    title: exactText("title").notNull(),
    workspace: exactText("workspace"),
    agent: id("agent"),
    archived: boolean("archived").notNull().default(false),
    deleted: boolean("deleted").notNull().default(false),
    head: position("head").default(0),
    /** The last `conversation.put`. */
    seq: position("seq").default(0),
    lastMessageOrdinal: position("last_message_ordinal").default(0),
    lastTurnOrdinal: position("last_turn_ordinal").default(0),
    lastPromptIndex: position("last_prompt_index").default(0),
    /** The turn that its agent started last. */
    latestTurnId: id("latest_turn_id"),
    messageCount: position("message_count").default(0),
    createdAt: time("created_at").notNull(),
    updatedAt: time("updated_at").notNull(),
    /** A person chose its title, so an import leaves that alone. */
    renamed: boolean("renamed").notNull().default(false),
    project: exactJson("project").$type<Project>(),
    /** The project's key or root. Null where the workspace stands for it. */
    projectName: exactText("project_name"),
    branch: exactText("branch"),
    sourceAgent: id("source_agent").$type<TranscriptAgent>(),
    sourceId: exactText("source_id"),
    disk: text("disk").$type<DiskState>(),
    reading: jsonb("reading").$type<Reading>(),
    /** It outlives a deletion, so that the session's transcript is not then imported as something new. */
    sessionId: exactText("session_id"),
    /** The server whose disk has its coding agent's session. */
    host: exactText("host"),
    /** Counts the commits to it and its rows, including those that do not move `head`. */
    version: position("version").default(0),
    epochs: jsonb("epochs").$type<EpochStarts>().notNull().default([]),
  },
  (table) => [
    index("conversations_by_recency").on(table.updatedAt, table.serial).where(sql`not deleted`),
    index("conversations_by_session").on(table.sessionId).where(sql`session_id is not null`),
    index("conversations_shared").using("gin", table.members),
  ],
);

// The next four tables have no foreign key: they are written only under their conversation's row lock, which does that job.

export const messages = pgTable(
  "messages",
  {
    conversationId: id("conversation_id").notNull(),
    id: id("id").notNull(),
    ordinal: position("ordinal"),
    seq: position("seq"),
    author: text("author").$type<Author>().notNull(),
    deleted: boolean("deleted").notNull(),
    turnId: id("turn_id"),
    promptIndex: bigint("prompt_index", { mode: "number" }),
    role: text("role").$type<Role>().notNull(),
    kind: exactText("kind").notNull(),
    status: text("status").$type<Message["status"]>().notNull(),
    /** Of `text`, in UTF-16 units. */
    length: integer("length").notNull(),
    /** Of `text` and `data`, in UTF-8. */
    bytes: integer("bytes").notNull(),
    text: exactText("text").notNull(),
    data: messageData("data"),
    createdAt: time("created_at").notNull(),
    updatedAt: time("updated_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.conversationId, table.id] }),
    uniqueIndex("messages_by_ordinal").on(table.conversationId, table.ordinal),
    index("messages_by_seq").on(table.conversationId, table.seq),
    index("messages_streaming").on(table.conversationId).where(sql`status = 'streaming'`),
  ],
);

/** Text appended to a streaming message since its last put. */
export const pieces = pgTable(
  "pieces",
  {
    conversationId: id("conversation_id").notNull(),
    seq: position("seq"),
    ordinal: position("ordinal"),
    /** The message's `length`, `bytes` and `updatedAt` once this piece is added. */
    length: integer("length").notNull(),
    bytes: integer("bytes").notNull(),
    updatedAt: time("updated_at").notNull(),
    text: exactText("text").notNull(),
  },
  (table) => [primaryKey({ columns: [table.conversationId, table.seq] })],
);

export const turns = pgTable(
  "turns",
  {
    conversationId: id("conversation_id").notNull(),
    id: id("id").notNull(),
    ordinal: position("ordinal"),
    seq: position("seq"),
    author: text("author").$type<Author>().notNull(),
    status: text("status").$type<Turn["status"]>().notNull(),
    held: boolean("held").notNull(),
    promptId: id("prompt_id"),
    startsAfter: bigint("starts_after", { mode: "number" }),
    /** Its prompt went to a coding agent, whose transcript then holds a second copy of the turn. */
    delivered: boolean("delivered").notNull().default(false),
    usage: exactJson("usage").$type<Usage>(),
    error: exactText("error"),
    startedAt: time("started_at").notNull(),
    completedAt: time("completed_at"),
    leaseHolder: id("lease_holder"),
    /** By the database's clock, which every process shares. */
    leaseExpiresAt: time("lease_expires_at"),
    host: exactText("host"),
  },
  (table) => [
    primaryKey({ columns: [table.conversationId, table.id] }),
    uniqueIndex("turns_by_ordinal").on(table.conversationId, table.ordinal),
    index("turns_by_seq").on(table.conversationId, table.seq),
    index("turns_unfinished").on(table.conversationId).where(sql`status in ('queued', 'running')`),
  ],
);

export const producers = pgTable(
  "producers",
  {
    conversationId: id("conversation_id").notNull(),
    id: id("id").notNull(),
    /** The last write committed. */
    n: position("n"),
  },
  (table) => [primaryKey({ columns: [table.conversationId, table.id] })],
);

export const stars = pgTable(
  "stars",
  {
    conversationId: id("conversation_id").notNull(),
    userId: id("user_id").notNull(),
    messageId: id("message_id").notNull(),
  },
  (table) => [primaryKey({ columns: [table.conversationId, table.userId, table.messageId] })],
);

export const plugins = pgTable("plugins", {
  id: id("id").primaryKey(),
  manifest: exactJson("manifest").$type<Manifest>().notNull(),
  script: exactText("script").notNull(),
  style: exactText("style").notNull(),
  /** Of the three above. */
  digest: id("digest").notNull(),
  /** From a sequence, so that a plugin which is removed and added again never repeats one. */
  generation: bigint("generation", { mode: "number" }).notNull().generatedByDefaultAsIdentity(),
  enabled: boolean("enabled").notNull().default(true),
  bundled: boolean("bundled").notNull(),
});

export const pluginStorage = pgTable(
  "plugin_storage",
  {
    pluginId: id("plugin_id")
      .notNull()
      .references(() => plugins.id, { onDelete: "cascade" }),
    userId: id("user_id").notNull(),
    values: exactJson("values").$type<JsonObject>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.pluginId, table.userId] })],
);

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
    present: boolean("present").notNull(),
    fingerprint: exactText("fingerprint"),
    modifiedAt: time("modified_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.root, table.path] }), index("sightings_by_revision").on(table.revisionId)],
);

/** The words of one message. Like the next table, it can be emptied and is then built again. */
export const searchEntries = pgTable(
  "search_entries",
  {
    conversationId: id("conversation_id").notNull(),
    ordinal: position("ordinal"),
    terms: tsvector("terms").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.conversationId, table.ordinal] }),
    // Every search reads the whole pending list, and merging it holds up the embedded database, so it is kept short.
    index("search_entries_by_term").using("gin", table.terms).with({ gin_pending_list_limit: 512 }),
  ],
);

/** The position up to which a conversation's messages are in the search index. */
export const searchPositions = pgTable("search_positions", {
  conversationId: id("conversation_id").primaryKey(),
  seq: position("seq"),
});

/** What a pane had in its foreground at a clean quit. `argv` is empty if that cannot be run again exactly. */
export interface Capture {
  argv: string[];
  cwd: string;
}

export const panes = pgTable(
  "panes",
  {
    id: id("id").primaryKey(),
    conversationId: id("conversation_id").notNull(),
    slot: text("slot").$type<PaneSlot>().notNull(),
    host: exactText("host").notNull(),
    initialCommand: exactText("initial_command"),
    /** Empty for a plain shell. */
    pin: exactText("pin"),
    capture: exactJson("capture").$type<Capture>(),
    hidden: boolean("hidden").notNull(),
    /** Only a main pane that has a pin is kept once it is closed. */
    closed: boolean("closed").notNull(),
  },
  (table) => [uniqueIndex("panes_by_slot").on(table.conversationId, table.slot)],
);

export type PaneRow = typeof panes.$inferSelect;
export type RevisionRow = typeof revisions.$inferSelect;
export type SightingRow = typeof sightings.$inferSelect;
export type ConversationRow = typeof conversations.$inferSelect;
export type MessageRow = typeof messages.$inferSelect;
export type PieceRow = typeof pieces.$inferSelect;
export type TurnRow = typeof turns.$inferSelect;
export type ProducerRow = typeof producers.$inferSelect;
