import { deserialize, serialize } from "node:v8";
import { SeenIds } from "./seen-ids.ts";

interface Saved {
  states: Map<string, object>;
  digests: Map<string, Float64Array>;
}

/**
 * All that a reader knows of the lines behind it, so that it can be put away and go on later. A reader's parts keep
 * nothing that changes in fields of their own. They ask for it here, each under its own name.
 */
export class Memory {
  readonly #saved: Saved;
  readonly #seen = new Map<string, SeenIds>();

  constructor(saved?: Buffer) {
    this.#saved = saved ? deserialize(saved) : { states: new Map(), digests: new Map() };
  }

  /** Plain data, maps and sets. It must stay small however long the transcript is. */
  keep<State extends object>(name: string, initial: State): State {
    const { states } = this.#saved;
    if (!states.has(name)) states.set(name, initial);
    return states.get(name) as State;
  }

  /** For what does grow with the transcript. */
  seen(name: string): SeenIds {
    const seen = this.#seen.get(name) ?? new SeenIds(this.#saved.digests.get(name));
    this.#seen.set(name, seen);
    return seen;
  }

  /** A part of this memory that begins empty, unless it has been saved under the same name. */
  within(name: string): ReaderMemory {
    return {
      keep: (inner, initial) => this.keep(`${name} ${inner}`, initial),
      seen: (inner) => this.seen(`${name} ${inner}`),
    };
  }

  save(): Buffer {
    for (const [name, seen] of this.#seen) this.#saved.digests.set(name, seen.compact());
    return serialize(this.#saved);
  }
}

export type ReaderMemory = Pick<Memory, "keep" | "seen">;
