import type { Change, Message, Range, Turn } from "@rejoin/protocol";

export interface Row {
  id: string;
  ordinal: number;
}

/** The loaded rows of one kind: every one in some range of ordinals, in order. */
export interface RowWindow<Of extends Row> {
  rows: readonly Of[];
  /** The reads that it is made of, oldest rows first, with no gap between them. */
  pages: readonly { range: Range; asOf: number }[];
  hasOlder: boolean;
  /** Usually false: the window reaches the newest row, and takes in each new one. */
  hasNewer: boolean;
}

export function toWindow<Of extends Row>(
  rows: Of[],
  page: { range: Range; asOf: number; hasMore: boolean },
): RowWindow<Of> {
  return { rows, pages: [{ range: page.range, asOf: page.asOf }], hasOlder: page.hasMore, hasNewer: false };
}

export function windowStart({ pages }: RowWindow<Row>): number {
  return pages[0]?.range.from ?? 1;
}

export function windowEnd({ pages, hasNewer }: RowWindow<Row>): number {
  return hasNewer ? (pages.at(-1)?.range.to ?? 0) : Number.POSITIVE_INFINITY;
}

export function join<Of extends Row>(older: RowWindow<Of>, newer: RowWindow<Of>): RowWindow<Of> {
  const { hasOlder } = older;
  return { ...newer, rows: [...older.rows, ...newer.rows], pages: [...older.pages, ...newer.pages], hasOlder };
}

/** For a window that has had every change up to that head. */
export function currentAt<Of extends Row>(window: RowWindow<Of>, asOf: number): RowWindow<Of> {
  const to = Math.max(window.pages.at(-1)?.range.to ?? 0, window.rows.at(-1)?.ordinal ?? 0);
  return { ...window, pages: [{ range: { from: windowStart(window), to }, asOf }] };
}

export function furthestRead(windows: RowWindow<Row>[]): number {
  return Math.max(0, ...windows.flatMap(({ pages }) => pages.map(({ asOf }) => asOf)));
}

/** The changes that a window has ignored, because their rows lie outside it. */
export function ignoredBy(window: RowWindow<Row>, changes: readonly Change[]): Change[] {
  return changes.filter((change) => !covers(window, ordinalOf(change)));
}

function ordinalOf(change: Change): number {
  if (change.type === "message.put") return change.message.ordinal;
  if (change.type === "turn.put") return change.turn.ordinal;
  return change.type === "conversation.put" ? 0 : change.ordinal;
}

export function applyToTurns(turns: RowWindow<Turn>, changes: readonly Change[]): RowWindow<Turn> {
  let window = turns;
  for (const change of changes) {
    if (change.type === "turn.put" && isNews(window, change))
      window = withRow(window, change.turn.ordinal, change.turn);
  }
  return window;
}

/**
 * Null means that an append does not fit, so something was missed. A window that holds only some of what its
 * subscription delivers says which with `admits`, and then expects appends to messages that it lacks.
 */
export function applyToMessages(
  messages: RowWindow<Message>,
  changes: readonly Change[],
  admits?: (message: Message) => boolean,
): RowWindow<Message> | null {
  let window = messages;
  for (const change of changes) {
    if (change.type === "turn.put" || change.type === "conversation.put" || !isNews(window, change)) continue;
    if (change.type === "message.put" && admits?.(change.message) === false) continue;
    const ordinal = ordinalOf(change);
    if (change.type !== "message.append") {
      window = withRow(window, ordinal, change.type === "message.put" ? change.message : null);
      continue;
    }
    const held = window.rows[placeOf(window.rows, ordinal)];
    if (held?.ordinal !== ordinal && admits) continue;
    if (held?.ordinal !== ordinal || change.offset > held.text.length) return null;
    // Merged pieces can begin inside text that is already held.
    const text = held.text + change.text.slice(held.text.length - change.offset);
    window = withRow(window, ordinal, { ...held, text, seq: change.seq });
  }
  return window;
}

export function covers(window: RowWindow<Row>, ordinal: number): boolean {
  return ordinal >= windowStart(window) && ordinal <= windowEnd(window);
}

/**
 * A change that its row's page already reflects is not news: it would overwrite a newer row, or bring back a deleted
 * one. Nor is a change to a row that is not loaded.
 */
function isNews(window: RowWindow<Row>, change: Change): boolean {
  const ordinal = ordinalOf(change);
  if (!covers(window, ordinal)) return false;
  const page = window.pages.find(({ range }) => ordinal <= range.to);
  return !page || change.seq > page.asOf;
}

/** Sets the row at an ordinal, or with null removes it. */
function withRow<Of extends Row>(window: RowWindow<Of>, ordinal: number, row: Of | null): RowWindow<Of> {
  const place = placeOf(window.rows, ordinal);
  const replaced = window.rows[place]?.ordinal === ordinal ? 1 : 0;
  return { ...window, rows: window.rows.toSpliced(place, replaced, ...(row ? [row] : [])) };
}

/** Searches from the end, where nearly every change falls. */
function placeOf(rows: readonly Row[], ordinal: number): number {
  return rows.findLastIndex((row) => row.ordinal < ordinal) + 1;
}
