import type { JsonObject } from "@rejoin/protocol";
import { asObject, asObjects, asText, isObject } from "../../read/fields.ts";

const MESSAGE_TYPES: unknown[] = ["user", "gemini", "info", "warning", "error"];

export const isMessage = ({ id, type }: JsonObject): boolean => asText(id) !== "" && MESSAGE_TYPES.includes(type);

/** A record is one message, or holds all of them: a document on one line does, and so can a `$set`. */
export function messagesIn(record: JsonObject): JsonObject[] {
  return isMessage(record) ? [record] : asObjects(asObject(record.$set).messages ?? record.messages).filter(isMessage);
}

/** Content is a string, a part, or a list of either. */
export function partsOf(content: unknown): JsonObject[] {
  return [content]
    .flat()
    .map((part) => (typeof part === "string" ? { text: part } : part))
    .filter(isObject);
}

export function textOf(parts: JsonObject[]): string {
  return parts.map(({ text, thought }) => (thought ? "" : asText(text))).join("");
}

/** What a compaction leaves in place of the turns before it. */
export function isSummary({ type, content }: JsonObject): boolean {
  return type === "user" && textOf(partsOf(content)).includes("<state_snapshot>");
}

export const isSessionContext = (text: string): boolean => text.trimStart().startsWith("<session_context>");
