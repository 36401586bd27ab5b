import type { ChangeDetails, Origin } from "@rejoin/link";
import type {
  Context,
  Cost,
  DiskState,
  ForkedFrom,
  MemberAccess,
  Message,
  Offer,
  OptionValues,
  Problem,
  Project,
  Role,
  TranscriptAgent,
  Turn,
  TurnChanges,
  Usage,
  UsageLimit,
} from "@rejoin/protocol";
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, jsonb, pgTable, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import { users } from "./accounts.ts";
import { exactJson, exactText, id, messageData, position, time } from "./columns.ts";

/** Who made a row. Only its author may change it. */
export type Author = "writer" | "driver" | "importer";

/** How much of a transcript a conversation shows. It is on the row, so that it moves in one commit with the messages. */
export interface Reading {
  /** Names the bytes and the reader that the messages come from. */
  basis: string;
  /** Counts the bases that it has had. It goes into the id of a row that takes a deleted one's place. */
  round: number;
  /** The revision that is read last, and followed as it grows. */
  revision: number;
  /** Revisions with history that the file has lost. They are shown first, as far as they went then. */
  overwritten?: { number: number; size: number }[];
  /** The ids of the revisions that it continues, once all of them have been found. */
  ancestors: number[];
  /** How many of the reader's ops are applied. */
  ops: number;
  /** The transcript's `version` when the conversation last caught up with it. */
  version: number;
  /** While the rows are being made to fit a new basis: the last message that each user had read. */
  lastRead?: Record<string, string>;
  /** The folder that the session has moved to, such as a worktree. */
  movedTo?: string | null;
  problems?: Problem[];
}

/** Where each epoch's writes to a conversation begin, oldest first. */
export type EpochStarts = readonly (readonly [epoch: number, firstSeq: number])[];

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
    endUser: exactText("end_user"),
    title: exactText("title").notNull(),
    workspace: exactText("workspace"),
    agent: id("agent"),
    options: exactJson("options").$type<OptionValues>(),
    archived: boolean("archived").notNull().default(false),
    deleted: boolean("deleted").notNull().default(false),
    /** Set while it is in the trash. A subagent that went with its parent has the parent's time. */
    trashedAt: time("trashed_at"),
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
    /** Where its coding agent and its panes run. The name outlives the host. */
    hostId: id("host_id"),
    host: exactText("host"),
    forkedFrom: exactJson("forked_from").$type<ForkedFrom>(),
    familyId: id("family_id"),
    origin: exactJson("origin").$type<Origin>(),
    /** Counts the commits to it and its rows, including those that do not move `head`. */
    version: position("version").default(0),
    epochs: jsonb("epochs").$type<EpochStarts>().notNull().default([]),
  },
  (table) => [
    index("conversations_by_recency").on(table.updatedAt, table.serial).where(sql`not deleted`),
    index("conversations_by_session").on(table.sessionId).where(sql`session_id is not null`),
    index("conversations_in_trash").on(table.trashedAt).where(sql`trashed_at is not null`),
    index("conversations_by_family").on(table.familyId).where(sql`family_id is not null`),
    index("conversations_by_end_user").on(table.endUser).where(sql`end_user is not null`),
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
    userId: id("user_id"),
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

/** A turn that waits, runs or is still leased. Queries repeat these words, so that the planner can use their index. */
export const IS_UNSETTLED = sql`(status in ('queued', 'running') or lease_holder is not null)`;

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
    /** A coding agent's turn that is stopped stays leased until its host has delivered the rest. */
    leaseHolder: id("lease_holder"),
    /** By the database's clock, which every process shares. */
    leaseExpiresAt: time("lease_expires_at"),
    host: exactText("host"),
    /** How far its host's clock is ahead of the server's. Null until the host has taken it up. */
    clockOffsetMs: bigint("clock_offset_ms", { mode: "number" }),
    /** What its agent calls it, in its transcript too. */
    agentTurnId: exactText("agent_turn_id"),
    steers: id("steers"),
    inherited: boolean("inherited").notNull().default(false),
    unprompted: boolean("unprompted").notNull().default(false),
    model: exactText("model"),
    context: exactJson("context").$type<Context>(),
    cost: exactJson("cost").$type<Cost>(),
    changes: exactJson("changes").$type<TurnChanges>(),
    /** For the owner alone, so it is no part of the turn that readers get. */
    changeDetails: exactJson("change_details").$type<ChangeDetails>(),
    limit: exactJson("usage_limit").$type<UsageLimit>(),
    notBefore: time("not_before"),
  },
  (table) => [
    primaryKey({ columns: [table.conversationId, table.id] }),
    uniqueIndex("turns_by_ordinal").on(table.conversationId, table.ordinal),
    index("turns_by_seq").on(table.conversationId, table.seq),
    index("turns_unfinished").on(table.conversationId).where(IS_UNSETTLED),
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

/** What a conversation's coding agent last said that it offers. It is too large for the conversation's own row. */
export const offers = pgTable("offers", {
  conversationId: id("conversation_id").primaryKey(),
  offer: exactJson("offer").$type<Offer>().notNull(),
});

export const stars = pgTable(
  "stars",
  {
    conversationId: id("conversation_id").notNull(),
    userId: id("user_id").notNull(),
    messageId: id("message_id").notNull(),
  },
  (table) => [primaryKey({ columns: [table.conversationId, table.userId, table.messageId] })],
);

/** Where an imported message's row has another id than its transcript gives it, or than it once had. */
export const messageAliases = pgTable(
  "message_aliases",
  {
    conversationId: id("conversation_id").notNull(),
    alias: id("alias").notNull(),
    messageId: id("message_id").notNull(),
  },
  (table) => [primaryKey({ columns: [table.conversationId, table.alias] })],
);

export const readMarks = pgTable(
  "read_marks",
  { conversationId: id("conversation_id").notNull(), userId: id("user_id").notNull(), seq: position("seq") },
  (table) => [primaryKey({ columns: [table.conversationId, table.userId] })],
);

/** What each user keeps at the top of their list. */
export const listPins = pgTable(
  "list_pins",
  { conversationId: id("conversation_id").notNull(), userId: id("user_id").notNull() },
  (table) => [primaryKey({ columns: [table.userId, table.conversationId] })],
);

export type ConversationRow = typeof conversations.$inferSelect;
export type MessageRow = typeof messages.$inferSelect;
export type PieceRow = typeof pieces.$inferSelect;
export type TurnRow = typeof turns.$inferSelect;
export type ProducerRow = typeof producers.$inferSelect;
