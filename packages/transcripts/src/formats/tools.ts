// What the agents' tools have in common.
import { type JsonObject, shortPath } from "@rejoin/protocol";
import type { Diff, PlanEntries } from "../read/conversation-builder.ts";
import { asObject, asObjects, asText } from "../read/fields.ts";

const SUBJECT_FIELDS = ["command", "cmd", "file_path", "pattern", "path", "query", "url", "description", "subject"];
const STEP_STATES = new Map<unknown, "running" | "completed">([
  ["in_progress", "running"],
  ["completed", "completed"],
]);

export function subjectOf(input: unknown): string {
  const fields = asObject(input);
  const field = SUBJECT_FIELDS.find((name) => fields[name]) ?? "";
  const subject = fields[field];
  if (field.endsWith("path")) return shortPath(asText(subject));
  return Array.isArray(subject) ? subject.map(asText).join(" ") : asText(subject);
}

export function planOf(steps: unknown, textField: string): PlanEntries {
  return asObjects(steps).map((step) => ({
    text: asText(step[textField]),
    state: STEP_STATES.get(step.status) ?? "pending",
  }));
}

/** A tool that replaces one string with another, or does so for each of its `edits`. */
export function replacementsOf(path: string, input: JsonObject, oldField: string, newField: string): Diff[] {
  return [input, ...asObjects(input.edits)]
    .filter((edit) => path && typeof edit[oldField] === "string" && typeof edit[newField] === "string")
    .map((edit) => ({ path, oldText: asText(edit[oldField]), newText: asText(edit[newField]), excerpt: true }));
}

/** A tool that writes a whole file. What the file held before is not in the call, so it is not claimed to be new. */
export function writeOf(path: string, content: unknown): Diff[] {
  return path && typeof content === "string" ? [{ path, oldText: "", newText: content }] : [];
}
