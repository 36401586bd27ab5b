import type { Snapshot } from "@rejoin/client";
import { isUnfinished, type Message, type Turn } from "@rejoin/protocol";
import { spokenStart } from "../markdown/spoken.ts";

/** How far a conversation had got when it was last looked at. Only what comes after this is announced. */
export interface Heard {
  snapshot: Snapshot;
  seq: number;
  ordinal: number;
}

export function heardOf(snapshot: Snapshot, before?: Heard): Heard {
  const { conversation, messages, turns } = snapshot;
  const latest = (most: number, { seq }: { seq: number }): number => Math.max(most, seq);
  return {
    snapshot,
    seq: turns.rows.reduce(latest, messages.rows.reduce(latest, Math.max(conversation.head, before?.seq ?? 0))),
    ordinal: Math.max(messages.rows.at(-1)?.ordinal ?? 0, before?.ordinal ?? 0),
  };
}

const isAnswer = ({ role, kind, text }: Message): boolean => role === "assistant" && kind === "text" && text !== "";

/** Words for the latest answer or turn that has ended since. What an agent says between its steps is not an end. */
export function endingSince(heard: Heard, { messages, turns }: Snapshot): string | undefined {
  const turnHasEnded = (turn: Turn): boolean => {
    if (turn.seq <= heard.seq || isUnfinished(turn) || turn.steers) return false;
    const wasWithdrawn = turn.promptId !== null && turn.startsAfter === null && turn.status === "cancelled";
    const before = heard.snapshot.turns.rows.find(({ id }) => id === turn.id);
    return !wasWithdrawn && (!before || isUnfinished(before));
  };
  const answerHasEnded = (message: Message): boolean => {
    if (message.seq <= heard.seq || message.status === "streaming" || !isAnswer(message)) return false;
    if (turns.rows.some((turn) => turn.id === message.turnId && isUnfinished(turn))) return false;
    const before = heard.snapshot.messages.rows.find(({ id }) => id === message.id);
    return before ? before.status === "streaming" : message.ordinal > heard.ordinal;
  };

  const turn = turns.rows.findLast(turnHasEnded);
  const answer = messages.rows.findLast((row) =>
    turn ? row.turnId === turn.id && isAnswer(row) : answerHasEnded(row),
  );
  switch ((turn ?? answer)?.status) {
    case undefined:
      return undefined;
    case "failed":
      return `The answer failed. ${turn?.error ?? ""}`;
    case "cancelled":
      return "The answer was stopped.";
    case "interrupted":
      return "The answer was interrupted.";
    default:
      return answer ? `Answer: ${spokenStart(answer.text)}` : "The turn has finished.";
  }
}

const isWaiting = ({ kind, data }: Message): boolean => kind === "permission" && data?.state === "waiting";

/** The request that an agent is held up by, if there is one. */
export const waitingPermission = ({ messages }: Snapshot): Message | undefined => messages.rows.findLast(isWaiting);
