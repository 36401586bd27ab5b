// What a host's write does to the turn that it holds.
import type { Ending, TurnKey, TurnNote, TurnWrite } from "@rejoin/link";
import type { Changeset, TurnRow } from "@rejoin/store";
import { closeMessages, end, landSteer } from "./queue.ts";

const DATABASE_LOST_PART = "The database was restored from an older copy, which lacks a part of this turn.";

/** The colon keeps it apart from any writer's id. */
export const producerOf = ({ turnId }: TurnKey): string => `turn:${turnId}`;

/** False if ops that the host was told had been stored are not. */
export function followsOn(changeset: Changeset, write: TurnWrite): boolean {
  return write.first <= changeset.lastWriteOf(producerOf(write)) + 1;
}

/** False if it cannot be taken, which ends the turn. Needs `unfinished`, and the whole of each message that it touches. */
export function applyWrite(changeset: Changeset, turn: TurnRow, write: TurnWrite): boolean {
  if (!followsOn(changeset, write)) {
    end(changeset, turn, { status: "interrupted", error: DATABASE_LOST_PART });
    return false;
  }
  applyOps(changeset, turn, write);
  const { ending } = write;
  if (ending) end(changeset, turn, { ...ending, at: endedAt(changeset, turn, ending) });
  // Nothing of a stopped turn is left streaming, or waiting for an answer.
  else if (turn.status === "cancelled") closeMessages(changeset, turn, "cancelled");
  return true;
}

export function applyOps(changeset: Changeset, turn: TurnRow, write: TurnWrite): void {
  const id = producerOf(write);
  for (const [index, op] of write.ops.entries()) {
    if (!changeset.advanceProducer({ id, n: write.first + index })) continue;
    if (op.type === "turn.note") {
      applyNote(changeset, turn, op.note);
      continue;
    }
    const isCutOff = op.type === "message.append" && changeset.message(op.id)?.status === "interrupted";
    if (isCutOff && turn.status === "cancelled") changeset.putMessage({ id: op.id, status: "streaming" }, "driver");
    changeset.apply(op, "driver");
  }
}

function applyNote(changeset: Changeset, turn: TurnRow, { agentTurnId, options, steerId, ...shown }: TurnNote): void {
  if (agentTurnId) changeset.noteTurn(turn.id, { agentTurnId });
  if (options) changeset.chooseOptions(options);
  if (steerId) landSteer(changeset, turn, steerId);
  if (Object.keys(shown).length > 0) changeset.putTurn({ id: turn.id, ...shown }, "driver");
}

/** By the server's clock. An ending can have waited in a spool for hours. */
function endedAt({ now }: Changeset, { startedAt, clockOffsetMs }: TurnRow, { at }: Ending): Date {
  if (clockOffsetMs === null) return now;
  return new Date(Math.min(now.getTime(), Math.max(startedAt.getTime(), at - clockOffsetMs)));
}
