// Zod's own messages are for programmers. These can be shown to whoever filled in the form.
import type * as z from "zod";

const NOUNS = new Map(Object.entries({ dir: "folder", url: "URL", q: "search" }));
const TYPES = new Map(
  Object.entries({
    string: "text",
    number: "a number",
    int: "a whole number",
    array: "a list",
    boolean: "true or false",
  }),
);
const UNITS = new Map(Object.entries({ string: " characters", array: " items" }));

/** What follows a field's name in a sentence. Zod asks for it only where a schema has no words of its own. */
export function faultOf(issue: z.core.$ZodRawIssue): string {
  if (issue.code === "invalid_type") {
    return issue.input === undefined ? "must be given" : `must be ${TYPES.get(issue.expected) ?? "an object"}`;
  }
  if (issue.code === "too_small" || issue.code === "too_big") {
    const unit = UNITS.get(issue.origin);
    const isSmall = issue.code === "too_small";
    const limit = isSmall ? issue.minimum : issue.maximum;
    if (unit && isSmall && limit === 1) return "must not be empty";
    const bound = issue.inclusive ? (isSmall ? "at least" : "at most") : isSmall ? "over" : "under";
    return `must ${unit ? "have" : "be"} ${bound} ${limit.toLocaleString("en")}${unit ?? ""}`;
  }
  return issue.code === "invalid_value" ? `must be one of: ${issue.values.join(", ")}` : "is not valid";
}

/** A fault that is a sentence already is left as it is. */
export function sentenceOf(path: PropertyKey[], fault: string): string {
  if (fault.endsWith(".")) return fault;
  const key = path.findLast((part) => typeof part === "string") ?? "input";
  const noun = NOUNS.get(key) ?? key.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return `${typeof path.at(-1) === "number" ? "An item of the" : "The"} ${noun} ${fault}.`;
}
