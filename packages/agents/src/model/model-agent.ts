import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { type Clock, isPrompt, type Message, type ModelEndpoint } from "@rejoin/protocol";
import { APICallError, streamText } from "ai";
import type { Agent, AgentEvent } from "./agent.ts";

const MODEL_AGENT_ID = "model";
/** Long enough for a local server to load a large model before its first word. */
export const STALL_MS = 180_000;

const CONTINUE_REQUEST =
  "Your answer was cut off. Continue from exactly where it stopped, without repeating any of it. " +
  "If that was inside a code block, open the block again.";

const STATUS_HINTS: Record<number, string> = {
  401: "Check the API key.",
  403: "Check the API key.",
  404: "Check the model's name, and that the URL ends as the provider says, often in /v1.",
  429: "Wait a little, then retry.",
};

/** Answers from an OpenAI-compatible endpoint. */
export function modelAgent(endpoint: ModelEndpoint, clock: Clock): Agent {
  const provider = createOpenAICompatible({
    name: MODEL_AGENT_ID,
    baseURL: endpoint.url,
    apiKey: endpoint.key,
    includeUsage: true,
  });

  async function* stream(history: Message[], abortSignal: AbortSignal): AsyncGenerator<AgentEvent | null> {
    const { fullStream } = streamText({
      model: provider(endpoint.model),
      messages: toModelMessages(history),
      abortSignal,
      // A failure is shown at once, with a Retry button, and not as a long silence.
      maxRetries: 0,
      // Errors arrive in the stream too; the default handler would print the request.
      onError: () => {},
    });
    for await (const part of fullStream) {
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta") yield { type: "delta", kind: "text", text: part.text };
      else if (part.type === "reasoning-delta") yield { type: "delta", kind: "reasoning", text: part.text };
      else if (part.type !== "finish") yield null;
      else {
        if (part.finishReason === "length") yield { type: "notice", text: "The model reached its length limit." };
        const { inputTokens, outputTokens } = part.totalUsage;
        if (inputTokens === undefined || outputTokens === undefined) continue;
        yield { type: "usage", usage: { inputTokens, outputTokens } };
      }
    }
    abortSignal.throwIfAborted();
  }

  return {
    id: MODEL_AGENT_ID,
    label: endpoint.model,
    description: `Answers from ${new URL(endpoint.url).host}.`,
    async *answer(history, signal) {
      const request = new AbortController();
      const abort = (): void => request.abort(signal.reason);
      const stall = (): void => request.abort(new Error(`nothing arrived for ${STALL_MS / 1000} seconds`));
      signal.addEventListener("abort", abort);
      let cancelStall = clock.after(STALL_MS, stall);
      try {
        for await (const event of stream(history, request.signal)) {
          cancelStall();
          if (event) yield event;
          cancelStall = clock.after(STALL_MS, stall);
        }
      } catch (error) {
        // Some providers quote the key back, and this message goes to the browser.
        const reason = describe(error);
        throw new Error(endpoint.key ? reason.replaceAll(endpoint.key, "[key]") : reason);
      } finally {
        cancelStall();
        signal.removeEventListener("abort", abort);
        request.abort();
      }
    },
  };
}

/** Neighbours of one role are joined, because many chat templates insist that roles alternate. */
function toModelMessages(history: Message[]): { role: "user" | "assistant"; content: string }[] {
  const messages: ReturnType<typeof toModelMessages> = [];
  for (const message of history) {
    const role = isPrompt(message) ? "user" : "assistant";
    if (message.kind !== "text" || message.role !== role || !message.text) continue;
    const last = messages.at(-1);
    if (last?.role === role) last.content += `${role === "user" ? "\n\n" : ""}${message.text.toWellFormed()}`;
    else messages.push({ role, content: message.text.toWellFormed() });
  }
  if (messages.at(-1)?.role === "assistant") messages.push({ role: "user", content: CONTINUE_REQUEST });
  return messages;
}

function describe(error: unknown): string {
  // The SDK's wrappers say little, such as "Failed to process successful response".
  let root = error;
  while (root instanceof Error && root.cause instanceof Error && root.cause.message) root = root.cause;
  const { message } = root as { message?: string };
  const detail = (message ?? JSON.stringify(error)).replace(/\.$/, "");
  if (!APICallError.isInstance(error) || error.statusCode === 200) return `The model's answer broke off: ${detail}.`;
  if (error.statusCode === undefined) return `The model could not be reached: ${detail}.`;
  return `The model answered ${error.statusCode}: ${detail}. ${STATUS_HINTS[error.statusCode] ?? ""}`.trim();
}
