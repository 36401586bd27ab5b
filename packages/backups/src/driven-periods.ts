import type { Op } from "@rejoin/protocol";
import type { DrivenTurn } from "@rejoin/store";

/** An agent stamps a line as it writes it, which can be just after it has said that it is done. */
const AFTER_ANSWER_MS = 1000;
/** One that is cut off goes on writing until it has been ended. */
const AFTER_CUT_MS = 5000;

/**
 * The times at which Rejoin was driving a conversation's agent. What the transcript records of those is in the
 * conversation already, as the driver's own rows. They are by the clock of the agent's own machine.
 */
export class DrivenPeriods {
  readonly #periods: { from: number; to: number }[];

  constructor(turns: DrivenTurn[]) {
    this.#periods = turns.map(({ status, startedAt, completedAt, clockOffsetMs }) => {
      const onHost = (time: Date | null): number => (time ? time.getTime() + (clockOffsetMs ?? 0) : Infinity);
      return {
        from: onHost(startedAt),
        to: onHost(completedAt) + (status === "completed" ? AFTER_ANSWER_MS : AFTER_CUT_MS),
      };
    });
  }

  /** By when the row began, so that every op of one row gets the same answer. */
  covers(op: Op): boolean {
    if (this.#periods.length === 0) return false;
    const began = op.type === "message.put" ? op.message.createdAt : op.type === "turn.put" ? op.turn.startedAt : "";
    const time = Date.parse(began ?? "");
    return this.#periods.some(({ from, to }) => from <= time && time <= to);
  }
}
