import type { Op } from "@rejoin/protocol";
import type { Needs } from "@rejoin/store";
import type { ReadOp } from "@rejoin/transcripts";

/** Ops on their way to one commit. A row that changes twice in it is written once, where it first stood. */
export class OpBatch {
  /** How many ops were added, merged or not. */
  count = 0;
  /** Roughly, of those ops. The lines that they were read from are no measure, since most lines may give none. */
  bytes = 0;
  /** Only the rows that can exist already, since looking for all the new ones would slow an import. */
  readonly needs = { messages: [], messageSizes: [], turns: [] } as Required<
    Pick<Needs, "messages" | "messageSizes" | "turns">
  >;
  readonly #ops = new Map<string, Op>();

  get size(): number {
    return this.#ops.size;
  }

  get ops(): Op[] {
    return [...this.#ops.values()];
  }

  /** Counts an op that is not to be applied. */
  skip(): void {
    this.count++;
  }

  /** `turnsExist` says that an earlier revision has been shown, whose turns are overwritten. */
  add(op: ReadOp, turnsExist: boolean): void {
    this.count++;
    this.bytes += JSON.stringify(op).length;
    const id = op.type === "turn.put" ? op.turn.id : op.type === "message.put" ? op.message.id : op.id;
    const key = `${op.type} ${id}`;
    if (!this.#ops.has(key)) {
      if (op.type === "message.delete") this.needs.messageSizes.push(id);
      else if (op.type === "turn.put" && (turnsExist || !op.isNew)) this.needs.turns.push(id);
      else if (!op.isNew) this.needs.messages.push(id);
    }
    this.#ops.set(key, op);
  }
}
