import type { DrivenTurn } from "@rejoin/store";
import type { ReadOp } from "@rejoin/transcripts";

/** An agent stamps a line as it writes it, which can be just after it has said that it is done. */
const AFTER_ANSWER_MS = 1000;
/** One that is cut off goes on writing until it has been ended. */
const AFTER_CUT_MS = 5000;

/** By the clock of the agent's own machine. */
interface Period {
  from: number;
  to: number;
  slackMs: number;
  isNamed: boolean;
}

/**
 * The turns that Rejoin has run. What the transcript records of those is in the conversation already, as the driver's
 * own rows. They are known by the agent's own ids, and by time where the agent gives none.
 */
export class DrivenTurns {
  readonly #agentTurnIds: Set<string | null | undefined>;
  readonly #periods: Period[];

  /** A fork's transcript begins with what the fork has inherited, so its first turn covers all before that too. */
  constructor(turns: DrivenTurn[], isFork: boolean) {
    const first = isFork ? Math.min(...turns.map(({ startedAt }) => startedAt.getTime())) : undefined;
    this.#agentTurnIds = new Set(turns.flatMap(({ agentTurnId }) => agentTurnId ?? []));
    this.#periods = turns.map(({ status, startedAt, completedAt, clockOffsetMs, leaseHolder, agentTurnId }) => ({
      from: startedAt.getTime() === first ? -Infinity : startedAt.getTime() + (clockOffsetMs ?? 0),
      to: leaseHolder || !completedAt ? Infinity : completedAt.getTime() + (clockOffsetMs ?? 0),
      slackMs: status === "completed" ? AFTER_ANSWER_MS : AFTER_CUT_MS,
      isNamed: agentTurnId !== null,
    }));
  }

  /** By how the row began, so that every op of one row gets the same answer. */
  cover(op: ReadOp): boolean {
    if (this.#periods.length === 0) return false;
    if (this.#agentTurnIds.has(op.agentTurnId)) return true;
    const began = op.type === "message.put" ? op.message.createdAt : op.type === "turn.put" ? op.turn.startedAt : "";
    const time = Date.parse(began ?? "");
    // A turn can go on under an id that is never announced, as after a steer. Once it has ended, another id is a terminal's.
    return this.#periods.some(
      ({ from, to, slackMs, isNamed }) => from <= time && time <= to + (isNamed && op.agentTurnId ? 0 : slackMs),
    );
  }
}
