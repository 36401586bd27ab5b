import type { Message, Turn } from "./records.ts";

/**
 * Messages in the order in which the agent met them.
 *
 * A queued prompt gets its ordinal when it is sent, in the middle of an earlier turn. Here it is left out while it
 * waits, and afterwards stands where its own turn began.
 */
export function inReadingOrder(messages: readonly Message[], turns: readonly Turn[]): Message[] {
  const turnOfPrompt = new Map(turns.map((turn) => [turn.promptId, turn]));
  const placeOf = ({ id, ordinal }: Message): number | null => {
    const turn = turnOfPrompt.get(id);
    if (turn?.status === "queued") return null;
    return turn?.startsAfter ? Math.max(ordinal, turn.startsAfter + 0.5) : ordinal;
  };
  return messages
    .flatMap((message) => {
      const place = placeOf(message);
      return place === null ? [] : [{ message, place }];
    })
    .sort((a, b) => a.place - b.place)
    .map(({ message }) => message);
}
