// No format is a stable contract, so every field is read as if it could be of any type.
import type { JsonObject } from "@rejoin/protocol";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const asObjects = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
export const asText = (value: unknown): string => (typeof value === "string" ? value : "");
export const asCount = (value: unknown): number => (Number.isSafeInteger(value) ? Math.max(0, value as number) : 0);

/** Content as a list of blocks, whether it is written as one, as a single block or as a string. */
export function asBlocks(content: unknown): JsonObject[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return isObject(content) ? [content] : asObjects(content);
}

export function textsOf(content: unknown): string[] {
  return asBlocks(content)
    .map(({ text }) => asText(text))
    .filter(Boolean);
}

export function parseObject(text: string): JsonObject | null {
  if (!text.trimStart().startsWith("{")) return null;
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
