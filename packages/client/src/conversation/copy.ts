// A copy is the end of a snapshot, kept for a visit that cannot reach the server. It is only ever shown: recovery reads
// the conversation afresh, and never resumes from one.
import { Conversation, DEFAULT_PAGE_ROWS, Message, Turn } from "@rejoin/protocol";
import * as z from "zod";
import { type Row, type RowWindow, toWindow } from "../row-window.ts";
import type { Snapshot } from "./snapshot.ts";

/** In UTF-16 units of JSON. A copy ends with the first message that takes it past this. */
const MAX_COPY_LENGTH = 1_000_000;

const SnapshotCopy = z.object({ conversation: Conversation, messages: z.array(Message), turns: z.array(Turn) });
export type SnapshotCopy = z.infer<typeof SnapshotCopy>;

/** Null while the reader is so far back that the snapshot lacks the end. */
export function copyOf({ conversation, messages, turns }: Snapshot): SnapshotCopy | null {
  if (messages.hasNewer) return null;
  const newest = messages.rows.slice(-DEFAULT_PAGE_ROWS);
  let length = 0;
  const first = newest.findLastIndex(({ text, data }) => {
    length += text.length + JSON.stringify(data).length;
    return length > MAX_COPY_LENGTH;
  });
  return { conversation, messages: newest.slice(Math.max(first, 0)), turns: turns.rows.slice(-DEFAULT_PAGE_ROWS) };
}

/** Null for what is no copy, as another release may have left. */
export function snapshotOf(stored: unknown): Snapshot | null {
  const { data: copy } = SnapshotCopy.safeParse(stored);
  if (!copy) return null;
  return { conversation: copy.conversation, messages: windowOf(copy.messages), turns: windowOf(copy.turns) };
}

function windowOf<Of extends Row>(rows: Of[]): RowWindow<Of> {
  const range = { from: rows[0]?.ordinal ?? 1, to: rows.at(-1)?.ordinal ?? 0 };
  return toWindow(rows, { range, asOf: 0, hasMore: range.from > 1 });
}
