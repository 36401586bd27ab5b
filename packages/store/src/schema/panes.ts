import type { PaneSlot } from "@rejoin/protocol";
import { boolean, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import { exactJson, exactText, id } from "./columns.ts";

/** What a pane had in its foreground at a clean quit. `argv` is empty if that cannot be run again exactly. */
export interface Capture {
  argv: string[];
  cwd: string;
  /** Those that a new shell would not give it. Only a value that was on the pane's screen is kept. */
  variables?: { name: string; value?: string }[];
  isRedirected?: boolean;
}

export const panes = pgTable(
  "panes",
  {
    id: id("id").primaryKey(),
    conversationId: id("conversation_id").notNull(),
    slot: text("slot").$type<PaneSlot>().notNull(),
    host: exactText("host").notNull(),
    initialCommand: exactText("initial_command"),
    /** Null unless that command may still be running. It is `unsure` if a start cannot know that it would run the same. */
    initialState: text("initial_state").$type<"running" | "unsure">(),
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
