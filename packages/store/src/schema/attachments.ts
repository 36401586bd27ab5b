import { sql } from "drizzle-orm";
import { index, integer, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { bytes, exactText, id, time } from "./columns.ts";

/** A file's bytes, once, however many attachments name them. */
export const contents = pgTable("contents", { sha256: id("sha256").primaryKey() });

/** Small rows, so that no statement, frame or line of an archive holds a whole file. */
export const contentParts = pgTable(
  "content_parts",
  {
    sha256: id("sha256")
      .notNull()
      .references(() => contents.sha256, { onDelete: "cascade" }),
    number: integer("number").notNull(),
    bytes: bytes("bytes").notNull(),
  },
  (table) => [primaryKey({ columns: [table.sha256, table.number] })],
);

/** A conversation's name for some content. A copy of the row gives another conversation the same file. */
export const attachments = pgTable(
  "attachments",
  {
    conversationId: id("conversation_id").notNull(),
    id: id("id").notNull(),
    sha256: id("sha256")
      .notNull()
      .references(() => contents.sha256),
    name: exactText("name").notNull(),
    mediaType: text("media_type").notNull(),
    size: integer("size").notNull(),
    /** When it goes, unless a prompt names it then. Null once that prompt can no longer be withdrawn. */
    expiresAt: time("expires_at"),
  },
  (table) => [
    primaryKey({ columns: [table.conversationId, table.id] }),
    index("attachments_by_content").on(table.sha256),
    index("attachments_expiring").on(table.expiresAt).where(sql`expires_at is not null`),
  ],
);
