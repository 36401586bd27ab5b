import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { ChosenModel, TurnRequest } from "@rejoin/link";
import type { Clock } from "@rejoin/protocol";
import { streamText } from "ai";
import { type Agent, type AgentEvent, CutShort, LimitReached } from "../agent.ts";
import { Seam } from "../seam.ts";
import { abridgedNotices, overflowNotices, toModelMessages } from "./model-history.ts";
import { ModelLink } from "./model-link.ts";
import { ThinkTags } from "./think-tags.ts";

/** Endpoints have many words for an answer that is whole, such as `eos` and `end_turn`. */
const NATURAL_END = /^(stop|eos|end|complete|finish|normal)/i;

/** Answers from an OpenAI-compatible endpoint. */
export function modelAgent(endpoint: ChosenModel, clock: Clock): Agent {
  return async function* (request, signal) {
    const link = new ModelLink(clock, signal);
    try {
      for await (const event of stream(endpoint, request, link)) {
        link.stopWaiting();
        yield event;
        link.wait();
      }
    } catch (error) {
      if (error instanceof CutShort) throw error;
      const reason = withoutKey(link.explain(error), endpoint.key);
      throw link.isLimited ? new LimitReached(reason, link.retryAt) : new Error(reason);
    } finally {
      link.close();
    }
  };
}

async function* stream(endpoint: ChosenModel, request: TurnRequest, link: ModelLink): AsyncGenerator<AgentEvent> {
  const provider = createOpenAICompatible({
    name: "model",
    baseURL: endpoint.url,
    apiKey: endpoint.key,
    includeUsage: true,
    fetch: link.fetch,
  });
  let seam = new Seam(request.answerSoFar);
  const messages = toModelMessages(request, seam.instruction);
  yield* abridgedNotices(request);
  const { fullStream } = streamText({
    model: provider(endpoint.model),
    system: endpoint.systemPrompt,
    messages,
    abortSignal: link.signal,
    // A failure is shown at once, with a Retry button, and not as a long silence.
    maxRetries: 0,
    // Errors arrive in the stream too; the default handler would print the request.
    onError: () => {},
  });
  const tags = new ThinkTags(request.answerSoFar);
  let hasText = false;
  function* mended(events: AgentEvent[]): Generator<AgentEvent> {
    for (const event of events) {
      if (event.type === "delta" && event.kind === "text") hasText ||= /\S/.test(event.text);
      if (event.type === "retract") {
        // The answer has not begun after all.
        seam = new Seam(request.answerSoFar);
        hasText = false;
        yield event;
      } else yield* seam.mend(event);
    }
  }
  for await (const part of fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "text-delta") yield* mended(tags.split(part.text));
    if (part.type === "reasoning-delta") {
      tags.noteSeparateReasoning();
      yield { type: "delta", kind: "reasoning", text: part.text };
    }
    if (part.type !== "finish") continue;
    yield* mended(tags.flush());
    yield* seam.flush();
    const { inputTokens, outputTokens, inputTokenDetails } = part.totalUsage;
    if (inputTokens !== undefined && outputTokens !== undefined) {
      const cachedTokens = inputTokenDetails.cacheReadTokens || undefined;
      yield { type: "usage", usage: { inputTokens, outputTokens, cachedTokens } };
      yield* overflowNotices(request, messages, inputTokens);
    }
    assertFinished(part.rawFinishReason ?? part.finishReason, hasText);
  }
  link.signal.throwIfAborted();
}

function assertFinished(reason: string, hasText: boolean): void {
  if (/length|max_tokens/i.test(reason)) throw new CutShort("interrupted", "The model reached its length limit.");
  if (reason === "content_filter") throw new CutShort("failed", "The provider's content filter stopped the answer.");
  if (!NATURAL_END.test(reason)) throw new CutShort("failed", `The model ended early. Its reason was "${reason}".`);
  if (!hasText) throw new CutShort("failed", "The model sent no answer.");
}

/** Some providers quote the key back. A short one, such as a local server's `x`, can also be part of any word. */
function withoutKey(text: string, key: string | undefined): string {
  if (!key) return text;
  const isInWord = (at: number): boolean => /\w/.test(text.charAt(at - 1) + text.charAt(at + key.length));
  return text.replaceAll(key, (_, at: number) => (key.length < 8 && isInWord(at) ? key : "[key]"));
}
