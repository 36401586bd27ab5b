import type { ReaderMemory } from "../../read/memory.ts";

const KEY_LENGTH = 48;

export type Side = "item" | "event";

/**
 * Codex writes most things twice, in either order: as the item that the model saw, and as the event that the person
 * saw. Either can be missing. This pairs them one to one, so that someone who repeats themselves is heard each time.
 */
export class Twins {
  /** Positive while items wait for their events, and negative while events wait for their items. */
  readonly #balances: Map<string, number>;

  constructor(memory: ReaderMemory) {
    this.#balances = memory.keep("twins", new Map());
  }

  /** False if this is the twin of one that came before. */
  isNew(side: Side, kind: string, text: string): boolean {
    // Only the start, since an event may leave out what was meant for the model alone.
    const key = `${kind} ${text
      .slice(0, 20 * KEY_LENGTH)
      .replace(/\s/g, "")
      .slice(0, KEY_LENGTH)}`;
    const step = side === "item" ? 1 : -1;
    const balance = this.#balances.get(key) ?? 0;
    if (balance + step === 0) this.#balances.delete(key);
    else this.#balances.set(key, balance + step);
    return balance * step >= 0;
  }

  /** Twins are never a turn apart. */
  forget(): void {
    this.#balances.clear();
  }
}
