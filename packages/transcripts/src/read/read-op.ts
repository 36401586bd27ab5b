import type { Op } from "@rejoin/protocol";

/** `isNew` marks the first put of a row. `agentTurnId` is the agent's own id for the turn in which the row began. */
export type ReadOp = Op & { isNew?: boolean; agentTurnId?: string };
