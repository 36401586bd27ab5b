// A copy is the end of a snapshot, kept for a later visit. The visit shows it at once, and then asks only for what has changed.
import { Conversation, DEFAULT_PAGE_ROWS, Message, Turn } from "@rejoin/protocol";
import * as z from "zod";
import type { Held } from "../barrier.ts";
import { CopyPosition, newestThatFit } from "../copies.ts";
import { type Row, type RowWindow, toWindow } from "../row-window.ts";
import type { Snapshot } from "./snapshot.ts";

const SnapshotCopy = z.object({
  conversation: Conversation,
  messages: z.array(Message),
  turns: z.array(Turn),
  position: CopyPosition.nullable().default(null),
});
export type SnapshotCopy = z.infer<typeof SnapshotCopy>;

/** Null while the reader is so far back that the snapshot lacks the end. With no position, it is read again whole. */
export function copyOf({ conversation, messages, turns }: Snapshot, held: Held | null = null): SnapshotCopy | null {
  if (messages.hasNewer) return null;
  // With no row to say where it begins, a copy would claim to have all that there is.
  const isPlaced = [messages, turns].every(({ rows, hasOlder }) => rows.length > 0 || !hasOlder);
  const position = held?.mark && isPlaced ? { ...held, mark: held.mark } : null;
  return {
    conversation,
    position,
    messages: newestThatFit(messages.rows.slice(-DEFAULT_PAGE_ROWS)),
    turns: turns.rows.slice(-DEFAULT_PAGE_ROWS),
  };
}

/** Null if what was stored cannot be read as a copy. */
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
