import type { Needs } from "@rejoin/store";
import type { ReadOp } from "@rejoin/transcripts";

// A commit is kept short, because a live chat's next write waits for it.
const BATCH_ROWS = 500;
const BATCH_BYTES = 512 * 1024;

export const rowIdOf = (op: ReadOp): string =>
  op.type === "turn.put" ? op.turn.id : op.type === "message.put" ? op.message.id : op.id;

export function forRow(op: ReadOp, id: string): ReadOp {
  if (op.type === "turn.put") return op;
  return op.type === "message.put" ? { ...op, message: { ...op.message, id } } : { ...op, id };
}

/** Only the rows that can exist already, since looking for all the new ones would slow an import. */
export function needsOf(ops: ReadOp[], turnsExist: boolean): Needs {
  const idsOf = (type: ReadOp["type"], evenIfNew = false): string[] =>
    ops.filter((op) => op.type === type && (evenIfNew || !op.isNew)).map(rowIdOf);
  return {
    messages: idsOf("message.put"),
    messageSizes: idsOf("message.delete"),
    turns: idsOf("turn.put", turnsExist),
  };
}

/** Ops on their way to one commit. A row that changes twice in it is written once, where it first stood. */
export class OpBatch {
  #ops = new Map<string, ReadOp>();
  /** Roughly. The lines that the ops were read from are no measure, since most lines may give none. */
  #bytes = 0;

  get isFull(): boolean {
    return this.#ops.size >= BATCH_ROWS || this.#bytes >= BATCH_BYTES;
  }

  add(op: ReadOp): void {
    const key = `${op.type} ${rowIdOf(op)}`;
    this.#bytes += JSON.stringify(op).length;
    this.#ops.set(key, this.#ops.get(key)?.isNew ? { ...op, isNew: true } : op);
  }

  take(): { ops: ReadOp[]; bytes: number } {
    const taken = { ops: [...this.#ops.values()], bytes: this.#bytes };
    this.#ops = new Map();
    this.#bytes = 0;
    return taken;
  }
}
