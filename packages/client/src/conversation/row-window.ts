import type { Range } from "@rejoin/protocol";

export interface Row {
  ordinal: number;
}

/** The loaded rows of one kind: every one from some ordinal up to the newest, in order. */
export interface RowWindow<Of extends Row> {
  rows: readonly Of[];
  /** The reads that it is made of, oldest rows first, with no gap between them. */
  pages: readonly { range: Range; asOf: number }[];
  hasOlder: boolean;
}

export function windowStart({ pages }: RowWindow<Row>): number {
  return pages[0]?.range.from ?? 1;
}

export function prepend<Of extends Row>(older: RowWindow<Of>, window: RowWindow<Of>): RowWindow<Of> {
  return { rows: [...older.rows, ...window.rows], pages: [...older.pages, ...window.pages], hasOlder: older.hasOlder };
}

/**
 * Whether a change is news to the window. One that its row's page already reflects is not: it would overwrite a newer
 * row, or bring back a deleted one. Nor is one to a row that is not loaded.
 */
export function isNews(window: RowWindow<Row>, ordinal: number, seq: number): boolean {
  if (ordinal < windowStart(window)) return false;
  const page = window.pages.find(({ range }) => ordinal <= range.to);
  return !page || seq > page.asOf;
}

export function findRow<Of extends Row>({ rows }: RowWindow<Of>, ordinal: number): Of | undefined {
  const row = rows[placeOf(rows, ordinal)];
  return row?.ordinal === ordinal ? row : undefined;
}

/** Sets the row at an ordinal, or with null removes it. */
export function withRow<Of extends Row>(window: RowWindow<Of>, ordinal: number, row: Of | null): RowWindow<Of> {
  const place = placeOf(window.rows, ordinal);
  const replaced = window.rows[place]?.ordinal === ordinal ? 1 : 0;
  return { ...window, rows: window.rows.toSpliced(place, replaced, ...(row ? [row] : [])) };
}

/** Searches from the end, where nearly every change falls. */
function placeOf(rows: readonly Row[], ordinal: number): number {
  return rows.findLastIndex((row) => row.ordinal < ordinal) + 1;
}
