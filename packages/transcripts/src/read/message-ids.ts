import { hash } from "node:crypto";
import { IMPORTED_ID_PREFIX } from "@rejoin/protocol";
import type { ReaderMemory } from "./memory.ts";
import type { SeenIds } from "./seen-ids.ts";

const idOf = (name: string): string => IMPORTED_ID_PREFIX + hash("sha1", name, "base64url").slice(0, 16);

/** Names each message after the record that it comes from, so that its id outlives a rewrite of the file or a new reader. */
export class MessageIds {
  readonly #given: SeenIds;
  readonly #state: { last: string };
  #source: () => string = () => "";
  #counts = new Map<string, number>();

  constructor(memory: ReaderMemory) {
    this.#given = memory.seen("message ids");
    this.#state = memory.keep("last message id", { last: "" });
  }

  /** The name is asked for only if the record gives a message. */
  beginRecord(source: () => string): void {
    this.#source = source;
    this.#counts.clear();
  }

  /** Each kind is counted by itself, so that a reader which learns to show another moves no id. */
  next(kind: string, source = this.#source()): string {
    const name = `${source} ${kind}`;
    const count = (this.#counts.get(name) ?? 0) + 1;
    this.#counts.set(name, count);
    let id = idOf(`${name} ${count}`);
    // Two records can be just alike, and are then told apart by what they follow.
    while (!this.#given.add(id)) id = idOf(id + this.#state.last);
    this.#state.last = id;
    return id;
  }
}
