import type { Capture } from "@rejoin/link";
import type { PaneSlot } from "@rejoin/protocol";
import { boolean, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import { exactJson, exactText, id } from "./columns.ts";

export const panes = pgTable(
  "panes",
  {
    id: id("id").primaryKey(),
    conversationId: id("conversation_id").notNull(),
    slot: text("slot").$type<PaneSlot>().notNull(),
    /** Null while there is no host of that name. */
    hostId: id("host_id"),
    host: exactText("host").notNull(),
    initialCommand: exactText("initial_command"),
    /** Null unless that command may still be running. It is `unsure` if a start cannot know that it would run the same. */
    initialState: text("initial_state").$type<"running" | "unsure">(),
    /** Empty for a plain shell. */
    pin: exactText("pin"),
    capture: exactJson("capture").$type<Capture>(),
    hidden: boolean("hidden").notNull(),
    /** A closed pane is kept only for its pin. */
    closed: boolean("closed").notNull(),
  },
  (table) => [uniqueIndex("panes_by_slot").on(table.conversationId, table.slot)],
);

export type PaneRow = typeof panes.$inferSelect;
