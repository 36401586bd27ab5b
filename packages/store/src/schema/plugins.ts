import type { JsonObject, Manifest } from "@rejoin/protocol";
import { bigint, boolean, pgTable, primaryKey } from "drizzle-orm/pg-core";
import { exactJson, exactText, id } from "./columns.ts";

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
