import { boolean, pgTable, text } from "drizzle-orm/pg-core";
import { exactJson, exactText, id, position, time } from "./columns.ts";

export const settings = pgTable("settings", {
  key: id("key").primaryKey(),
  value: exactJson("value").notNull(),
});

/** It has one row. */
export const epoch = pgTable("epoch", {
  number: position("number"),
  /** The id of the transaction that began it. */
  writtenIn: text("written_in"),
});

export const gateways = pgTable("gateways", {
  id: id("id").primaryKey(),
  machine: exactText("machine").notNull(),
  draining: boolean("draining").notNull(),
  seenAt: time("seen_at").notNull(),
});
