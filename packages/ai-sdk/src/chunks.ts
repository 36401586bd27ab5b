import { getToolName, isToolUIPart, type UIMessage, type UIMessageChunk } from "ai";
import type { Part } from "./rows.ts";

type ToolPart = Extract<Part, { toolCallId: string }>;
type TextPart = Extract<Part, { text: string }>;

const isSame = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b);

/** The chunks that take `useChat` from one state of a message to a later one. So no text is ever sent twice. */
export function* chunksBetween(shown: UIMessage | undefined, next: UIMessage): Generator<UIMessageChunk> {
  if (!isSame(shown?.metadata, next.metadata)) yield { type: "message-metadata", messageMetadata: next.metadata };
  for (const [index, part] of next.parts.entries()) {
    const old = shown?.parts[index];
    if (old && old.type !== part.type) continue;
    if (part.type === "text" || part.type === "reasoning")
      yield* textChunks(old as TextPart | undefined, part, `${index}`);
    else if (isToolUIPart(part)) yield* toolChunks(old as ToolPart | undefined, part);
    else if (part.type === "step-start") yield* old ? [] : [{ type: "start-step" } as const];
    // Files, sources and data are their own chunks. Only data with an id can be replaced.
    else if (!old || ("id" in part && !isSame(old, part))) yield structuredClone(part) as UIMessageChunk;
  }
}

function* textChunks(old: TextPart | undefined, part: TextPart, place: string): Generator<UIMessageChunk> {
  if (old && old.state !== "streaming") return;
  const { type, providerMetadata } = part;
  const id = ("id" in part && part.id) || place;
  const delta = part.text.slice(old?.text.length);
  if (!old) yield { type: `${type}-start`, id, providerMetadata };
  if (delta) yield { type: `${type}-delta`, id, delta };
  if (part.state !== "streaming") yield { type: `${type}-end`, id, providerMetadata };
}

function* toolChunks(old: ToolPart | undefined, part: ToolPart): Generator<UIMessageChunk> {
  const { toolCallId, title, toolMetadata, providerExecuted, state, input, approval } = part;
  const common = { toolCallId, toolMetadata, providerExecuted, dynamic: part.type === "dynamic-tool" };
  const call = { ...common, title, toolName: getToolName(part), providerMetadata: part.callProviderMetadata };
  if (state === "input-streaming") {
    if (!old) yield { type: "tool-input-start", ...call, inputEncoding: part.inputEncoding };
    const inputTextDelta = part.rawInput?.slice(old?.state === state ? old.rawInput?.length : 0);
    if (inputTextDelta) yield { type: "tool-input-delta", toolCallId, inputTextDelta };
    return;
  }
  if (!old || old.state === "input-streaming") {
    // An input that was not valid must not reach the page's `onToolCall`. A dynamic tool's cannot be told from a failed run.
    if (state === "output-error" && (input === undefined || common.dynamic)) {
      if (!old) yield { type: "tool-input-start", ...call };
      yield {
        type: "tool-input-error",
        ...call,
        providerMetadata: part.resultProviderMetadata,
        input: input ?? ("rawInput" in part ? part.rawInput : undefined),
        errorText: part.errorText,
      };
      return;
    }
    yield { type: "tool-input-available", ...call, input };
  }
  if (approval && !old?.approval) {
    const { id: approvalId, descriptor: approvalDescriptor, approved: _answer, reason: _reason, ...rest } = approval;
    yield { type: "tool-approval-request", toolCallId, approvalId, approvalDescriptor, ...rest };
  }
  const outcomeOf = (one?: ToolPart): unknown[] => [
    one?.state,
    one?.output,
    one && "preliminary" in one && one.preliminary,
  ];
  if (isSame(outcomeOf(old), outcomeOf(part))) return;
  if (state === "output-denied") yield { type: "tool-output-denied", toolCallId };
  if (state !== "output-available" && state !== "output-error") return;
  const result = { ...common, providerMetadata: part.resultProviderMetadata };
  yield state === "output-error"
    ? { type: "tool-output-error", ...result, errorText: part.errorText }
    : { type: "tool-output-available", ...result, output: part.output, preliminary: part.preliminary };
}
