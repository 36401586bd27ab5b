import { type JsonObject, MAX_DATA_DEPTH, MAX_MESSAGE_BYTES, nestsWithin } from "@rejoin/protocol";

/** What is kept of each value of an oversized message. A few of these fit, even if every character needs escaping. */
const KEPT_LENGTH = 200_000;

interface Content {
  text: string;
  data: JsonObject | null;
}

/** A copy that the store will take. Whatever is cut says so, and is still whole in the backup. */
export function withinLimits(content: Content): Content {
  const data = content.data && mapValues(content.data, flatten);
  const { text } = content;
  // Most messages are far too small to be worth measuring exactly.
  if (roughLength(data) + text.length < MAX_MESSAGE_BYTES / 8) return { text, data };
  if (Buffer.byteLength(text) + Buffer.byteLength(JSON.stringify(data)) <= MAX_MESSAGE_BYTES) return { text, data };
  return { text: cut(text), data: data && mapValues(data, cutValue) };
}

function mapValues(data: JsonObject, change: (value: unknown) => unknown): JsonObject {
  const changed: JsonObject = {};
  for (const key in data) if (data[key] !== undefined) changed[key] = change(data[key]);
  return changed;
}

function flatten(value: unknown): unknown {
  return nestsWithin(value, MAX_DATA_DEPTH - 1) ? value : "[Nested too deeply to show. It is whole in the backup.]";
}

function roughLength(value: unknown): number {
  if (typeof value !== "object" || value === null) return String(value).length + 1;
  let length = 2;
  for (const key in value) length += key.length + roughLength((value as JsonObject)[key]);
  return length;
}

function cutValue(value: unknown): unknown {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > KEPT_LENGTH ? cut(text) : value;
}

function cut(text: string): string {
  if (text.length <= KEPT_LENGTH) return text;
  const left = (text.length - KEPT_LENGTH).toLocaleString("en");
  return `${text.slice(0, KEPT_LENGTH)}\n\n[Cut: ${left} more characters are too many to show. They are in the backup.]`;
}
