import type { Diff } from "../../read/conversation-builder.ts";
import { asObject, asText } from "../../read/fields.ts";

/** From the text given to `apply_patch`. */
export function diffsOfPatch(patch: string): Diff[] {
  return patch.split(/^(?=\*\*\* (?:Add|Update|Delete) File: )/m).flatMap((section) => {
    const [, verb, path, body = ""] = /^\*\*\* (Add|Update|Delete) File: ([^\r\n]+)\r?\n?([\s\S]*)/.exec(section) ?? [];
    if (!path) return [];
    if (verb === "Delete") return [{ path, oldText: "", newText: null }];
    if (verb === "Add") return [{ path, oldText: null, newText: diffsOfHunks(path, body)[0]?.newText ?? "" }];
    return diffsOfUpdate(path, body, /^\*\*\* Move to: ([^\r\n]+)/.exec(body)?.[1]);
  });
}

/** From the `changes` of an event. */
export function diffsOfChanges(changes: unknown): Diff[] {
  return Object.entries(asObject(changes)).flatMap(([path, value]): Diff[] => {
    const { type, content, unified_diff, move_path } = asObject(value);
    if (type === "add") return [{ path, oldText: null, newText: asText(content) }];
    if (type === "delete") return [{ path, oldText: asText(content), newText: null }];
    return diffsOfUpdate(path, asText(unified_diff).replace(/^--- .*\n\+\+\+ .*\n/, ""), asText(move_path));
  });
}

function diffsOfUpdate(path: string, hunks: string, movedTo?: string): Diff[] {
  if (!movedTo) return diffsOfHunks(path, hunks);
  // The path comes first, since the store looks for it only near the start of a diff.
  return [{ path: movedTo, oldPath: path, oldText: "", newText: "", ...diffsOfHunks(movedTo, hunks)[0] }];
}

/** A file's hunks, as one excerpt with a mark where lines are left out. */
function diffsOfHunks(path: string, hunks: string): Diff[] {
  const sides = { oldText: "", newText: "" };
  for (const line of hunks.split("\n")) {
    const text = line.startsWith("@@") ? (sides.oldText || sides.newText ? " ⋯" : "") : line;
    if (/^[ -]/.test(text)) sides.oldText += `${text.slice(1)}\n`;
    if (/^[ +]/.test(text)) sides.newText += `${text.slice(1)}\n`;
  }
  return sides.oldText === sides.newText ? [] : [{ path, ...sides, excerpt: true }];
}
