// A copy is the end of a snapshot, kept for a later visit. That shows it at once, and then asks only for what has changed.
import { Conversation, DEFAULT_PAGE_ROWS, Message, Natural, Turn } from "@rejoin/protocol";
import * as z from "zod";
import type { Held } from "../barrier.ts";
import { type Row, type RowWindow, toWindow } from "../row-window.ts";
import type { Snapshot } from "./snapshot.ts";

/** In UTF-16 units of JSON. A copy ends with the first message that takes it past this. */
const MAX_COPY_LENGTH = 1_000_000;

const SnapshotCopy = z.object({
  conversation: Conversation,
  messages: z.array(Message),
  turns: z.array(Turn),
  position: z.object({ mark: z.string(), after: Natural, seen: Natural }).nullable().default(null),
});
export type SnapshotCopy = z.infer<typeof SnapshotCopy>;

/** Null while the reader is so far back that the snapshot lacks the end. With no position, it is read again whole. */
export function copyOf({ conversation, messages, turns }: Snapshot, held: Held | null = null): SnapshotCopy | null {
  if (messages.hasNewer) return null;
  const newest = messages.rows.slice(-DEFAULT_PAGE_ROWS);
  let length = 0;
  const first = newest.findLastIndex(({ text, data }) => {
    length += text.length + JSON.stringify(data).length;
    return length > MAX_COPY_LENGTH;
  });
  // With no row to say where it begins, a copy would claim to have all that there is.
  const isPlaced = [messages, turns].every(({ rows, hasOlder }) => rows.length > 0 || !hasOlder);
  const position = held?.mark && isPlaced ? { ...held, mark: held.mark } : null;
  return {
    conversation,
    position,
    messages: newest.slice(Math.max(first, 0)),
    turns: turns.rows.slice(-DEFAULT_PAGE_ROWS),
  };
}

/** Null for what is no copy, as another release may have left. */
export function readCopy(stored: unknown): { snapshot: Snapshot; position: Held | null } | null {
  const { data: copy } = SnapshotCopy.safeParse(stored);
  if (!copy) return null;
  const { conversation, messages, turns, position } = copy;
  return { snapshot: { conversation, messages: windowOf(messages), turns: windowOf(turns) }, position };
}

function windowOf<Of extends Row>(rows: Of[]): RowWindow<Of> {
  const range = { from: rows[0]?.ordinal ?? 1, to: rows.at(-1)?.ordinal ?? 0 };
  return toWindow(rows, { range, asOf: 0, hasMore: range.from > 1 });
}
