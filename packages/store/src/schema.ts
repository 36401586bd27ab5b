import type { JsonObject, Manifest, MemberAccess, Message, Role, Turn, Usage } from "@rejoin/protocol";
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

/** Who made a row. Only its author may change it. */
export type Author = "writer" | "driver";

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
  },
  (table) => [
    index("conversations_list").on(table.ownerId, table.updatedAt, table.serial).where(sql`not deleted`),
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
    data: exactJson("data").$type<JsonObject>(),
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
    usage: exactJson("usage").$type<Usage>(),
    error: exactText("error"),
    startedAt: time("started_at").notNull(),
    completedAt: time("completed_at"),
    leaseHolder: id("lease_holder"),
    /** By the database's clock, which every process shares. */
    leaseExpiresAt: time("lease_expires_at"),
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

export type ConversationRow = typeof conversations.$inferSelect;
export type MessageRow = typeof messages.$inferSelect;
export type PieceRow = typeof pieces.$inferSelect;
export type TurnRow = typeof turns.$inferSelect;
export type ProducerRow = typeof producers.$inferSelect;
