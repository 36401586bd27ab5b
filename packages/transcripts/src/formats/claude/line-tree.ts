import type { JsonObject } from "@rejoin/protocol";
import { asBlocks, asObject, asText } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { SeenIds } from "../../read/seen-ids.ts";

/**
 * The links between a session's lines. Lines are shown in the order of the file, so none is lost to a broken link;
 * the links only tell which lines are repeats, and where the person went back.
 */
export class LineTree {
  readonly #ids: SeenIds;
  readonly #likenesses: SeenIds;
  /** The parent of each prompt, alone and with the prompt's time. */
  readonly #prompts: SeenIds;
  readonly #state: { compacted: boolean };

  constructor(memory: ReaderMemory) {
    this.#ids = memory.seen("lines");
    this.#likenesses = memory.seen("likenesses");
    this.#prompts = memory.seen("prompts");
    this.#state = memory.keep("tree", { compacted: false });
  }

  has(id: string): boolean {
    return this.#ids.has(id);
  }

  /** `orphan` is a new line whose parent is missing. */
  add(line: JsonObject): "new" | "orphan" | "repeat" {
    const id = asText(line.uuid);
    const parent = asText(line.parentUuid);
    if (!id) return "new";
    const isOrphan = parent !== "" && this.#ids.size > 0 && !this.#ids.has(parent);
    if (!this.#ids.add(id)) return "repeat";
    this.#state.compacted ||= line.subtype === "compact_boundary";

    // A compaction can replay lines under new ids.
    const isAlike = line.timestamp && parent && !this.#likenesses.add(`${asText(line.timestamp)} ${gistOf(line)}`);
    if (isAlike && this.#state.compacted) return "repeat";
    return isOrphan ? "orphan" : "new";
  }

  /** Call it for each real prompt. Parallel tools fork the tree too, but only a rewind gives a prompt a sibling prompt. */
  isRewind(prompt: JsonObject): boolean {
    const parent = asText(prompt.parentUuid);
    if (!parent) return false;
    const isAtNewTime = this.#prompts.add(`${parent} ${asText(prompt.timestamp)}`);
    return !this.#prompts.add(parent) && isAtNewTime;
  }
}

/** Enough to tell apart siblings that were written in the same millisecond. */
function gistOf(line: JsonObject): string {
  const [block = {}] = asBlocks(asObject(line.message).content);
  return `${asText(line.type)} ${asText(block.id ?? block.tool_use_id)} ${asText(block.text ?? block.thinking).length}`;
}
