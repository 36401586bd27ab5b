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

/** One text for an answer that was cut off and continued. It has its first part's id, and its last part's turn and status. */
export function joinContinued(messages: readonly Message[]): { message: Message; parts: Message[] }[] {
  const joined: ReturnType<typeof joinContinued> = [];
  let answer: (typeof joined)[number] | undefined;
  for (const message of messages) {
    const isText = message.role === "assistant" && message.kind === "text";
    const last = answer?.parts.at(-1);
    // A member must not be able to add words to the agent's.
    if (isText && answer && message.data?.continues === last?.id && message.userId === last?.userId) {
      const { text, turnId, status } = message;
      answer.message = { ...answer.message, text: answer.message.text + text, turnId, status };
      answer.parts.push(message);
      continue;
    }
    joined.push({ message, parts: [message] });
    if (isText) answer = joined.at(-1);
  }
  return joined;
}
