import type * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { RejoinError } from "./errors.ts";
import { assertParsable } from "./json-structure.ts";
import { faultOf, sentenceOf } from "./schema-words.ts";

/** Given to a schema's `safeParse`, it makes each issue's message one that can follow the field's name. */
export const IN_PLAIN_WORDS = { error: faultOf };

/** Parses input from outside. The error says in plain words what is wrong, and names the field at fault. */
export function validate<Schema extends z.ZodType>(schema: Schema, input: unknown, label = ""): z.output<Schema> {
  const result = schema.safeParse(input, IN_PLAIN_WORDS);
  if (result.success) return result.data;
  const issue = result.error.issues[0] as z.core.$ZodIssue;
  const path = [...(label ? [label] : []), ...issue.path];
  const field = toDotPath(path) || undefined;
  const code = issue.code === "custom" && issue.params?.tooLarge ? "too_large" : "invalid_query";
  const message = (field ? `${field}: ` : "") + sentenceOf(path, issue.message);
  throw Object.assign(new RejoinError(code, message), { field });
}

/** Options for a refinement whose failure is `too_large` instead of `invalid_query`. */
export function tooLarge(message: string): z.core.$ZodCustomParams {
  return { error: message, abort: true, params: { tooLarge: true } };
}

export function parseJson(text: string): unknown {
  assertParsable(text);
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new RejoinError("invalid_query", `This is not JSON: ${(cause as Error).message}`, { cause });
  }
}

export function nestsWithin(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((child) => nestsWithin(child, depth - 1));
}
