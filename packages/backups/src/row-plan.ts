// How to turn the rows that a conversation has into those that its transcript now gives, changing as few as can be.
import type { Aliases } from "@rejoin/store";
import { type Entry, LIKENESSES, pair } from "./outline.ts";

export interface Rows {
  /** The imported ones, in order. */
  entries: Entry[];
  aliases: Aliases;
  /** Those of deleted rows too. */
  usedIds: Set<string>;
  /** For a conversation whose rows stand among its agent's own: the time of the last. None can move, and none is removed. */
  fixedUntil?: string;
}

export interface RowPlan {
  /** The messages to write, each with the id of its row. */
  writes: Map<string, string>;
  /** Newest first. */
  removals: string[];
  /** Only those that are new, or have changed. */
  aliases: Aliases;
  /** For each row that is still shown, the row that shows it. */
  successors: Map<string, string>;
}

export const replacementId = (id: string, round: number): string => `${id}-${round}`;

/**
 * A row's place, role and kind cannot change, and a new row goes at the end. So rows are kept up to the first message
 * that has none which fits, and from there on they are written again, with aliases that lead from the old to the new.
 */
export function planRows(rows: Rows, wanted: Entry[], round: number): RowPlan {
  const { entries, usedIds, fixedUntil } = rows;
  const rowIdOf = (id: string): string => rows.aliases.get(id) ?? id;
  const pairs = pair(entries, wanted, Object.values(LIKENESSES), rowIdOf);
  const places = new Map(entries.map((entry, place) => [entry, place]));
  const [writes, successors, aliases] = [new Map<string, string>(), new Map<string, string>(), new Map() as Aliases];
  const settled = new Set<string>();
  let reached = -1;

  for (const entry of wanted) {
    const row = pairs.get(entry);
    const place = row?.role === entry.role && row.kind === entry.kind ? places.get(row) : undefined;
    let id: string;
    if (row && place !== undefined && (place > reached || fixedUntil)) {
      id = row.id;
      reached = place;
      if (row.content !== entry.content) writes.set(entry.id, id);
    } else if (fixedUntil && (row || entry.createdAt <= fixedUntil)) {
      continue;
    } else {
      id = usedIds.has(rowIdOf(entry.id)) ? replacementId(entry.id, round) : rowIdOf(entry.id);
      reached = Number.POSITIVE_INFINITY;
      writes.set(entry.id, id);
    }
    settled.add(entry.id).add(id);
    if (row) successors.set(row.id, id);
    if (id !== rowIdOf(entry.id)) aliases.set(entry.id, id);
  }

  for (const [alias, id] of [...rows.aliases, ...entries.map(({ id }) => [id, id] as const)]) {
    const successor = successors.get(id) ?? id;
    if (successor !== id && !settled.has(alias)) aliases.set(alias, successor);
  }
  const removals = fixedUntil ? [] : entries.map(({ id }) => id).filter((id) => successors.get(id) !== id);
  return { writes, removals: removals.reverse(), aliases, successors };
}
