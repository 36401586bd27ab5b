// Which of a message's words are searched. The index and the excerpts of hits both use this text, so they always agree.
import { stripVTControlCharacters } from "node:util";
import type { JsonObject, Message } from "@rejoin/protocol";

type Searchable = Pick<Message, "kind" | "text" | "data">;

/** The fields of `data` that are for programs, whatever the message's kind. */
const INTERNAL_FIELDS = ["base64", "mediaType", "callId", "state", "subagent", "note", "label", "continues"];
const UNICODE_ESCAPE = /\\u([\da-fA-F]{4})/g;

/** The message's text, followed by every string in its `data` that a person would read. */
export function searchableText({ kind, text, data }: Searchable): string {
  const strings = Object.entries(data ?? {}).flatMap(([field, value]) => readableIn(field, value, kind, data ?? {}));
  const written = [text, ...strings].join("\n");
  return stripVTControlCharacters([written, ...unescapedLinesOf(written)].join("\n")).normalize();
}

/** JSON often spells letters as `\u00fc`. Such a line is searched in both spellings, since code means the escape itself. */
function unescapedLinesOf(text: string): string[] {
  const lines = text.includes("\\u") ? text.split("\n").filter((line) => line.search(UNICODE_ESCAPE) >= 0) : [];
  return lines.map((line) => line.replace(UNICODE_ESCAPE, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))));
}

function readableIn(field: string, value: unknown, kind: string, data: JsonObject): string[] {
  if (INTERNAL_FIELDS.includes(field)) return [];
  // A tool's title often begins with its name, which an excerpt would then show twice.
  if (field === "name" && typeof value === "string" && typeof data.title === "string" && data.title.startsWith(value))
    return [];
  if (field === "attachments") return stringsIn(value, ["id", "mediaType"]);
  if (kind === "plan") return stringsIn(value, ["state"]);
  if (kind === "permission") return readableInRequest(field, value, data);
  return stringsIn(value);
}

function readableInRequest(field: string, value: unknown, request: JsonObject): string[] {
  // Every request has much the same buttons.
  if (field === "options" || field === "chosenOptionId") return [];
  if (field === "fields") return stringsIn(value, ["id", "type", "value", "default"]);
  if (field !== "values") return stringsIn(value);
  // An answer that was typed is searched. An answer that was picked is only the id of one of the form's choices.
  const inForm = new Set(stringsIn(request.fields));
  return stringsIn(value).filter((answer) => !inForm.has(answer));
}

/** Every string in a value, at any depth, except those under the `skipped` keys. */
function stringsIn(value: unknown, skipped: string[] = []): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => (skipped.includes(key) ? [] : stringsIn(child, skipped)));
}
