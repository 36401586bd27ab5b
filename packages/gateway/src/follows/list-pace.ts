// A list's counts, times, steps and order change with every message, and nobody is waiting for those. They are sent only as
// fast as a small allowance lets them. Any other change, such as a conversation that needs its reader, goes at once.
import type { Clock, JsonObject } from "@rejoin/protocol";

/** About 1 MB an hour. */
const BYTES_PER_MS = 0.3;
/** So that a few changes are never held back. */
const BURST_BYTES = 8000;
const MAX_WAIT_MS = 30_000;
const MAX_REMEMBERED_ROWS = 20_000;

/** One socket's. */
export class Allowance {
  readonly #clock: Clock;
  #paidOffAt = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get waitMs(): number {
    return Math.max(0, this.#paidOffAt - this.#clock.now() - BURST_BYTES / BYTES_PER_MS);
  }

  spend(bytes: number): void {
    const now = this.#clock.now();
    const latest = now + BURST_BYTES / BYTES_PER_MS + MAX_WAIT_MS;
    this.#paidOffAt = Math.min(latest, Math.max(now, this.#paidOffAt) + bytes / BYTES_PER_MS);
  }
}

/** Tells what cannot wait in one list. A row that has only been pushed off its end, and comes back, is no news. */
export class ListNews {
  readonly #told = new Map<unknown, string>();

  note(held: JsonObject[], rows: JsonObject[]): void {
    for (const { id } of takenOut(held, rows)) this.#told.delete(id);
    if (this.#told.size > MAX_REMEMBERED_ROWS) this.#told.clear();
    for (const row of rows) this.#told.set(row.id, essenceOf(row));
  }

  /** The latest rows, but as the reader has them wherever that is good enough. Null if all of it can wait. */
  pressing(held: JsonObject[], latest: JsonObject[]): JsonObject[] | null {
    const isNews = (row: JsonObject): boolean => this.#told.get(row.id) !== essenceOf(row);
    if (held.length === latest.length && !latest.some(isNews) && takenOut(held, latest).length === 0) return null;
    const heldById = new Map(held.map((row) => [row.id, row]));
    return latest.map((row) => (isNews(row) ? row : (heldById.get(row.id) ?? row)));
  }
}

/** They have left the list, though they are too new to have been pushed off its end. */
function takenOut(held: JsonObject[], latest: JsonObject[]): JsonObject[] {
  const ids = new Set(latest.map(({ id }) => id));
  const oldest = String(latest.at(-1)?.updatedAt ?? "");
  return held.filter(({ id, updatedAt }) => !ids.has(id) && String(updatedAt) > oldest);
}

/** The hour counts, since a list is headed by days. */
function essenceOf({ head: _head, messageCount, updatedAt, activity, ...rest }: JsonObject): string {
  const butForItsStep = activity && { ...activity, step: null };
  return JSON.stringify([rest, butForItsStep, messageCount === 0, String(updatedAt).slice(0, "2000-01-01T00".length)]);
}
