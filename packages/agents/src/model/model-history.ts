// What a model is sent, and what the person is told when that is not the whole conversation.

import type { TurnRequest } from "@rejoin/link";
import { isPrompt } from "@rejoin/protocol";
import type { AgentEvent } from "../agent.ts";

/** Prose has about four, and no tokenizer gets near this. */
const MOST_CHARACTERS_PER_TOKEN = 7;
/** Even the smallest context in common use holds this much. */
const SAFE_LENGTH = 8000;

interface ModelMessage {
  role: "user" | "assistant";
  content: string;
}

/** Many chat templates insist that roles alternate from a user's, so neighbours of one role are joined. */
export function toModelMessages({ earlier, prompt, answerSoFar }: TurnRequest, toGoOn: string): ModelMessage[] {
  const all = [...earlier, prompt, ...answerSoFar];
  const messages: ModelMessage[] = [];
  for (const message of all.slice(all.findIndex(isPrompt))) {
    const role = isPrompt(message) ? "user" : "assistant";
    if (message.kind !== "text" || message.role !== role || !message.text) continue;
    const last = messages.at(-1);
    if (last?.role === role) last.content += `${role === "user" ? "\n\n" : ""}${message.text}`;
    else messages.push({ role, content: message.text });
  }
  if (messages.at(-1)?.role === "assistant") messages.push({ role: "user", content: toGoOn });
  return messages.map(({ role, content }) => ({ role, content: content.toWellFormed() }));
}

export function abridgedNotices(request: TurnRequest): AgentEvent[] {
  const text = "This conversation is too long to send whole. From here on, the model reads only the latest part.";
  return request.isAbridged ? once(request, "abridged", text) : [];
}

/** A server whose context is too small, such as Ollama by default, drops the oldest turns and says nothing. */
export function overflowNotices(request: TurnRequest, sent: ModelMessage[], inputTokens: number): AgentEvent[] {
  // A run of one character can be a single token.
  const length = sent.reduce((sum, { content }) => sum + content.replace(/(.)\1+/gs, "$1").length, 0);
  if (length < SAFE_LENGTH || inputTokens === 0 || inputTokens * MOST_CHARACTERS_PER_TOKEN >= length) return [];
  const text =
    `The model read only ${inputTokens.toLocaleString("en")} tokens, which is far less than it was sent, so it has ` +
    "probably lost the start of this conversation. Raise its context length, or start a new chat.";
  return once(request, "overflowed", text);
}

function once({ earlier, answerSoFar }: TurnRequest, mark: string, text: string): AgentEvent[] {
  const isSaid = [...earlier, ...answerSoFar].some(({ kind, data }) => kind === "notice" && data?.[mark]);
  return isSaid ? [] : [{ type: "notice", text, data: { [mark]: true } }];
}
