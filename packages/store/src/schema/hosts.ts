import type { HostFacts } from "@rejoin/link";
import { boolean, pgTable } from "drizzle-orm/pg-core";
import { exactJson, exactText, id, time } from "./columns.ts";

export const hosts = pgTable("hosts", {
  id: id("id").primaryKey(),
  name: exactText("name").notNull(),
  /** Some server starts it, on that server's own data folder. Any other was paired. */
  isLocal: boolean("is_local").notNull(),
  /** Null until it has been paired. */
  keyHash: id("key_hash").unique(),
  tokenHash: id("token_hash"),
  tokenExpiresAt: time("token_expires_at"),
  /** Its socket, while it has one. The id begins with that of the server which holds the socket. */
  linkId: id("link_id"),
  heardAt: time("heard_at"),
  facts: exactJson("facts").$type<HostFacts>(),
  createdAt: time("created_at").notNull(),
});

export type HostRow = typeof hosts.$inferSelect;
