import type { ReaderMemory } from "../../read/memory.ts";

const KEY_LENGTH = 48;
/** Some files have no events, and no turns either. */
const MAX_WAITING = 200;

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
    const key = keyOf(kind, text);
    const step = side === "item" ? 1 : -1;
    const balance = this.#balances.get(key) ?? 0;
    if (balance + step === 0) this.#balances.delete(key);
    else this.#balances.set(key, balance + step);
    if (this.#balances.size > MAX_WAITING) this.#balances.delete(this.#balances.keys().next().value as string);
    return balance * step >= 0;
  }

  awaitsItem(kind: string, text: string): boolean {
    return (this.#balances.get(keyOf(kind, text)) ?? 0) < 0;
  }

  /** Twins are never a turn apart. */
  forget(): void {
    this.#balances.clear();
  }
}

/** Only the start, since an event may leave out what was meant for the model alone. */
function keyOf(kind: string, text: string): string {
  const start = text.slice(0, 4 * KEY_LENGTH).replace(/\s/g, "");
  return `${kind} ${start.slice(0, KEY_LENGTH)}`;
}
