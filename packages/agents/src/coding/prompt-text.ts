// What is sent to an agent, which keeps its own history and so is given only what it lacks.

import { isAnswer, isSlashCommand, MAX_LISTED_FILES, retell, type TurnRequest } from "@rejoin/link";
import { IMPORTED_ID_PREFIX, isPrompt, type Message } from "@rejoin/protocol";
import type { AgentEvent } from "../agent.ts";
import { Seam } from "../seam.ts";

const MAX_QUOTED_LENGTH = 20_000;

export const isImported = ({ id }: Message): boolean => id.startsWith(IMPORTED_ID_PREFIX);

/** Whether an agent that knew none of this would be missing something. */
export const hasAnswers = (history: Message[]): boolean => history.some(isAnswer);

/** Whether any answer is more than a slash command's output, which agents do not save as part of a session. */
export function hasRealAnswers(history: Message[]): boolean {
  let prompt: Message | undefined;
  for (const message of history) {
    if (isPrompt(message)) prompt = message;
    if (isAnswer(message) && (isImported(message) || message.kind !== "text" || !isSlashCommand(prompt))) return true;
  }
  return false;
}

/**
 * Whether a new session needs a seed, which is the conversation so far, put before its first prompt. A slash command
 * works only at the start of a prompt, so it gets a seed only if real answers would be lost without one.
 */
export function needsSeed({ prompt, earlier }: TurnRequest): boolean {
  return isSlashCommand(prompt) ? hasRealAnswers(earlier) : earlier.some(isPrompt) || hasAnswers(earlier);
}

/** An agent takes up its work in new words, unless it was cut off inside a code block or a table. */
export function seamOf({ answerSoFar }: TurnRequest): Seam | null {
  const seam = new Seam(answerSoFar);
  return seam.isInBlock && answerSoFar.findLast(isAnswer)?.kind === "text" ? seam : null;
}

/** The prompts that go with this one. A slash command works only at the start, and so takes none. */
export function steersOf({ prompt, unreadSteers, steers }: TurnRequest): Message[] {
  return isSlashCommand(prompt) ? [] : [...unreadSteers, ...steers];
}

export function promptText(turn: TurnRequest): string {
  const unread = steersOf(turn).length > 0 ? turn.unreadSteers : [];
  if (unread.length === 0) return requestText(turn);
  return [
    "You were cut off, and may not have seen what the user sent just before that:",
    ...unread.map(({ text }) => `<earlier-message>\n${text}\n</earlier-message>`),
    requestText(turn),
  ].join("\n\n");
}

/** If an earlier answer to this prompt was cut short, it is quoted too, since no agent keeps an unfinished answer. */
function requestText(turn: TurnRequest): string {
  const request = turn.prompt.text;
  const answer = turn.answerSoFar.filter(isAnswer);
  if (answer.length === 0 && turn.steers.length === 0) return request;
  return [
    "You were cut off while you worked on this request:",
    `<request>\n${request}\n</request>`,
    ...turn.steers.map(({ text }) => `<user-added-later>\n${text}\n</user-added-later>`),
    `<your-answer-so-far>\n${retell(answer, MAX_QUOTED_LENGTH)}\n</your-answer-so-far>`,
    seamOf(turn)?.instruction ??
      "Carry on from there, without repeating yourself. Check before you assume that an unfinished step took effect.",
  ].join("\n\n");
}

/** Goes before a prompt, when a person has restored files behind the agent's back. */
export function restoreWarning(paths: string[]): string {
  const listed = paths.length > MAX_LISTED_FILES ? [...paths.slice(0, MAX_LISTED_FILES), "…and others"] : paths;
  return (
    "The user has restored these files from a checkpoint, so edits that you remember may be gone, and so may the " +
    `files. Look at them again before you rely on them, and do not redo an edit unless asked:\n${listed.join("\n")}\n\n`
  );
}

export function seedNotice(label: string): AgentEvent {
  const text = `A new ${label} session begins here. It is given the messages above to read, and remembers nothing else.`;
  return { type: "notice", text, data: { seeded: true } };
}

/** A seed that was never answered may never have arrived. */
export function hasUnansweredSeed(history: Message[]): boolean {
  return history.findLastIndex(({ data }) => data?.seeded) > history.findLastIndex(isAnswer);
}
