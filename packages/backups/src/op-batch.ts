import type { Op } from "@rejoin/protocol";

/** Ops on their way to one commit. A row that changes twice in it is written once, where it first stood. */
export class OpBatch {
  /** How many ops were added, merged or not. */
  count = 0;
  readonly #ops = new Map<string, Op>();

  get size(): number {
    return this.#ops.size;
  }

  get ops(): Op[] {
    return [...this.#ops.values()];
  }

  add(op: Op): void {
    this.count++;
    const id = op.type === "turn.put" ? op.turn.id : op.type === "message.put" ? op.message.id : op.id;
    this.#ops.set(`${op.type} ${id}`, op);
  }
}
