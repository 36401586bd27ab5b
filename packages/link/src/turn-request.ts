import { Message } from "@rejoin/protocol";
import * as z from "zod";
import { TurnKey } from "./frames.ts";

export const TurnRequest = TurnKey.extend({
  prompt: Message,
  /** The agent began this turn by itself. `prompt` is then an earlier one, which it has had already. */
  isUnprompted: z.boolean(),
  /** What earlier turns said to this prompt before they were cut short. The agent carries on from there. */
  answerSoFar: z.array(Message),
  /** Prompts that joined those turns, and so correct this one. */
  steers: z.array(Message),
  /** Prompts that joined the turns before, which were cut short. An agent drops those that it had not yet read. */
  unreadSteers: z.array(Message),
  /** The conversation before the prompt. A coding agent's host takes it from `readSession` instead. */
  earlier: z.array(Message),
  /** `earlier` is only the latest part. */
  isAbridged: z.boolean(),
});
export type TurnRequest = z.infer<typeof TurnRequest>;

export function earlierThan(request: Pick<TurnRequest, "prompt" | "answerSoFar">, history: Message[]): Message[] {
  const own = new Set([request.prompt, ...request.answerSoFar].map(({ id }) => id));
  return history.filter(({ id }) => !own.has(id));
}

/** Thinking, and asking for permission, answer nothing. */
export function isAnswer({ role, kind, text }: Message): boolean {
  return role === "assistant" && kind !== "reasoning" && kind !== "permission" && (kind !== "text" || /\S/.test(text));
}

export const isSlashCommand = (prompt: Message | undefined): boolean => /^\/[\w:-]+(\s|$)/.test(prompt?.text ?? "");
