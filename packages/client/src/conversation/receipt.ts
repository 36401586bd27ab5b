import { isUnfinished } from "@rejoin/protocol";
import { covers, windowStart } from "../row-window.ts";
import type { Snapshot } from "./snapshot.ts";

/** What a recovery caught up, counted over the rows that were loaded and any newer. */
export interface Receipt {
  added: number;
  changed: number;
  removed: number;
  /** Turns that were under way, and have ended. */
  turnsEnded: number;
  /** Not all of those rows were read, so there may be more than was counted. */
  partial: boolean;
}

export function receiptFor(before: Snapshot, after: Snapshot): Receipt {
  const comparable = before.messages.rows.filter(({ ordinal }) => covers(after.messages, ordinal));
  const held = new Map(comparable.map((message) => [message.id, message]));
  const now = after.messages.rows.filter(({ ordinal }) => ordinal >= windowStart(before.messages));
  const kept = now.filter(({ id }) => held.has(id));
  const underWay = new Set(before.turns.rows.filter(isUnfinished).map(({ id }) => id));
  return {
    added: now.length - kept.length,
    changed: kept.filter(({ id, seq }) => held.get(id)?.seq !== seq).length,
    removed: held.size - kept.length,
    turnsEnded: after.turns.rows.filter((turn) => underWay.has(turn.id) && !isUnfinished(turn)).length,
    partial: after.messages.hasNewer || windowStart(after.messages) > (before.messages.rows[0]?.ordinal ?? 1),
  };
}
