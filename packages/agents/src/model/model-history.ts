// What a model is sent, and what the person is told when that is not the whole conversation.

import type { TurnRequest } from "@rejoin/link";
import { attachmentsOf, isPrompt } from "@rejoin/protocol";
import type { AgentEvent } from "../agent.ts";
import { type ModelRequest, type Part, partOf } from "./model-attachments.ts";

/** Prose has about four, and no tokenizer gets near this. */
const MOST_CHARACTERS_PER_TOKEN = 7;
/** Even the smallest context in common use holds this much. */
const SAFE_LENGTH = 8000;

type ModelMessage = { role: "user"; content: string | Part[] } | { role: "assistant"; content: string };

/** Many chat templates insist that roles alternate from a user's, so neighbours of one role are joined. */
export function toModelMessages(request: ModelRequest, toGoOn: string): ModelMessage[] {
  const all = [...request.earlier, request.prompt, ...request.answerSoFar];
  const runs: { role: ModelMessage["role"]; parts: Part[] }[] = [];
  for (const message of all.slice(all.findIndex(isPrompt))) {
    const role = isPrompt(message) ? "user" : "assistant";
    if (message.kind !== "text" || message.role !== role) continue;
    const parts = role === "user" ? attachmentsOf(message).map((attachment) => partOf(attachment, request)) : [];
    if (parts.length > 0 ? message.text.trim() : message.text) parts.push({ type: "text", text: message.text });
    const last = runs.at(-1);
    if (last?.role === role) last.parts.push(...parts);
    else if (parts.length > 0) runs.push({ role, parts });
  }
  if (runs.at(-1)?.role === "assistant") runs.push({ role: "user", parts: [{ type: "text", text: toGoOn }] });
  return runs.map(({ role, parts }) => {
    if (role === "assistant") return { role, content: textOf(parts, "") };
    // Some endpoints take nothing but a string.
    const images = parts.filter(({ type }) => type === "image");
    const text = textOf(parts, "\n\n");
    return {
      role,
      content: images.length === 0 ? text : [...images, ...(text ? [{ type: "text", text } as const] : [])],
    };
  });
}

function textOf(content: string | Part[], gap: string): string {
  if (typeof content === "string") return content;
  return content
    .flatMap((part) => (part.type === "text" ? [part.text] : []))
    .join(gap)
    .toWellFormed();
}

export function abridgedNotices(request: TurnRequest): AgentEvent[] {
  const text = "This conversation is too long to send whole. From here on, the model reads only the latest part.";
  return request.isAbridged ? once(request, "abridged", text) : [];
}

/** A server whose context is too small, such as Ollama by default, drops the oldest turns and says nothing. */
export function overflowNotices(request: TurnRequest, sent: ModelMessage[], inputTokens: number): AgentEvent[] {
  // A run of one character can be a single token.
  const length = sent.reduce((sum, { content }) => sum + textOf(content, "").replace(/(.)\1+/gs, "$1").length, 0);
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
