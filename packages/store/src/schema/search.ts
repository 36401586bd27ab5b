import { index, pgTable, primaryKey } from "drizzle-orm/pg-core";
import { id, position, tsvector } from "./columns.ts";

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
