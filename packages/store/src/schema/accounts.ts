import type { PushTarget } from "@rejoin/protocol";
import { boolean, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import { exactJson, exactText, id, time } from "./columns.ts";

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

export const pushTargets = pgTable("push_targets", {
  credentialId: id("credential_id")
    .primaryKey()
    .references(() => credentials.id, { onDelete: "cascade" }),
  endpoint: exactText("endpoint").notNull(),
  keys: exactJson("keys").$type<PushTarget["keys"]>().notNull(),
  /** For each conversation of which the device holds a notice, the read mark that takes that notice back. */
  notices: jsonb("notices").$type<Record<string, number>>().notNull().default({}),
});
