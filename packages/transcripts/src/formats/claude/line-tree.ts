import type { JsonObject } from "@rejoin/protocol";
import { asBlocks, asObject, asText } from "../../read/fields.ts";

/**
 * The links between a session's lines. Lines are shown in the order of the file, so none is lost to a broken link;
 * the links only tell which lines are repeats, and where the person went back.
 */
export class LineTree {
  /** For a line that a compaction replayed, the id of the original. For any other, its own. */
  readonly #originals = new Map<string, string>();
  readonly #idsByLikeness = new Map<string, string>();
  readonly #promptTimes = new Map<string, string>();
  #compacted = false;

  has(id: string): boolean {
    return this.#originals.has(id);
  }

  /** `orphan` is a new line whose parent is missing. */
  add(line: JsonObject): "new" | "orphan" | "repeat" {
    const id = asText(line.uuid);
    if (!id) return "new";
    if (this.#originals.has(id)) return "repeat";
    this.#compacted ||= line.subtype === "compact_boundary";

    const parent = this.#parentOf(line);
    const likeness = line.timestamp && parent ? `${parent} ${asText(line.timestamp)} ${gistOf(line)}` : "";
    const original = this.#compacted ? this.#idsByLikeness.get(likeness) : undefined;
    const isOrphan = parent !== "" && this.#originals.size > 0 && !this.#originals.has(parent);
    this.#originals.set(id, original ?? id);
    if (original) return "repeat";
    if (likeness) this.#idsByLikeness.set(likeness, id);
    return isOrphan ? "orphan" : "new";
  }

  /** Call it for each real prompt. Parallel tools fork the tree too, but only a rewind gives a prompt a sibling prompt. */
  isRewind(prompt: JsonObject): boolean {
    const parent = this.#parentOf(prompt);
    const siblingTime = this.#promptTimes.get(parent);
    if (parent) this.#promptTimes.set(parent, asText(prompt.timestamp));
    return siblingTime !== undefined && siblingTime !== prompt.timestamp;
  }

  #parentOf(line: JsonObject): string {
    const parent = asText(line.parentUuid);
    return this.#originals.get(parent) ?? parent;
  }
}

/** Enough to tell apart siblings that were written in the same millisecond. */
function gistOf(line: JsonObject): string {
  const [block = {}] = asBlocks(asObject(line.message).content);
  return `${asText(line.type)} ${asText(block.id ?? block.tool_use_id)} ${asText(block.text ?? block.thinking).length}`;
}
