import type { JsonObject } from "@rejoin/protocol";
import { bigint, customType, timestamp } from "drizzle-orm/pg-core";
import { escapeText, unescapeText } from "../exact-text.ts";
import { jsonText } from "../json-text.ts";

// Byte order is quicker than a locale's, and the same on every machine.
export const id = customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' });
export const exactText = customType<{ data: string; driverData: string }>({
  dataType: () => "text",
  toDriver: escapeText,
  fromDriver: unescapeText,
});
// Not `jsonb`, which refuses the escapes that JSON.stringify writes for NUL and lone surrogates.
export const exactJson = customType<{ data: unknown; driverData: string }>({
  dataType: () => "text",
  toDriver: (value) => JSON.stringify(value),
  fromDriver: (stored) => JSON.parse(stored),
});
export const messageData = customType<{ data: JsonObject; driverData: string }>({
  dataType: () => "text",
  toDriver: jsonText,
  fromDriver: (stored) => JSON.parse(stored),
});
export const bytes = customType<{ data: Uint8Array }>({ dataType: () => "bytea" });
export const tsvector = customType<{ data: string }>({ dataType: () => "tsvector" });
export const time = (name: string) => timestamp(name, { withTimezone: true });
export const position = (name: string) => bigint(name, { mode: "number" }).notNull();
