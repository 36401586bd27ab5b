import type { OutboxEntry, Snapshot } from "@rejoin/client";
import { inReadingOrder, isUnfinished, type Message, type Turn } from "@rejoin/protocol";

export type Row = { key: string } & (
  | { type: "message"; message: Message }
  /** A turn that was cut short. Only the latest of an agent's can be continued. */
  | { type: "ending"; turn: Turn; hasText: boolean; continuable: boolean }
  | { type: "working" }
  | { type: "unsent"; entry: OutboxEntry }
);

export const messageKey = (id: string): string => `message ${id}`;

/** All that the transcript shows, top to bottom. */
export function toRows(snapshot: Snapshot | undefined, unsent: OutboxEntry[]): Row[] {
  const turns = snapshot?.turns.rows ?? [];
  const messages = inReadingOrder(snapshot?.messages.rows ?? [], turns).filter(({ kind }) => kind !== "marker");
  const running = turns.some(({ status }) => status === "running");
  // Far back in the history, what is happening at the end has no place.
  const atEnd = !snapshot?.messages.hasNewer;
  const shown = new Set(messages.map(({ turnId }) => turnId));
  const endings = endingsByPlace(messages, atEnd ? turns : turns.filter(({ id }) => shown.has(id)), atEnd && !running);

  const rows = messages.flatMap((message, index): Row[] => [
    { type: "message", key: messageKey(message.id), message },
    ...(endings.get(index) ?? []),
  ]);
  if (atEnd && running && messages.at(-1)?.status !== "streaming") rows.push({ type: "working", key: "working" });
  // The key of the message that it will become, so that its measured height carries over.
  for (const entry of unsent) rows.push({ type: "unsent", key: messageKey(entry.id), entry });
  return rows;
}

/** By the index of the message that each follows. */
function endingsByPlace(messages: Message[], turns: readonly Turn[], idle: boolean): Map<number, Row[]> {
  const lastOfTurn = new Map(messages.map(({ turnId }, index) => [turnId, index]));
  // Not by ordinal: a prompt that was held can start after one that was sent later.
  const latest = turns
    .filter(({ startsAfter }) => startsAfter !== null)
    .toSorted((a, b) => a.seq - b.seq)
    .at(-1);
  const endings = new Map<number, Row[]>();
  for (const turn of turns) {
    if (turn.status === "completed" || isUnfinished(turn)) continue;
    // A withdrawn turn has no message and never started, so it has no place.
    const place =
      lastOfTurn.get(turn.id) ?? messages.findLastIndex(({ ordinal }) => ordinal <= (turn.startsAfter ?? 0));
    // An imported turn's error is a message already.
    if (turn.status === "failed" && messages[place]?.kind === "error") continue;
    if (place < 0 && turn.startsAfter === null) continue;
    const hasText = messages[place]?.role !== "user";
    const row: Row = {
      type: "ending",
      key: `turn ${turn.id}`,
      turn,
      hasText,
      continuable: turn === latest && idle,
    };
    endings.set(place, [...(endings.get(place) ?? []), row]);
  }
  return endings;
}
