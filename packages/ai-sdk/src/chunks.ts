// The page's side of a stored answer: from two states of a message, the chunks that lead from one to the other.
import { getToolName, isToolUIPart, type UIMessage, type UIMessageChunk } from "ai";
import type { Part, StoredMessage } from "./rows.ts";

type ToolPart = Extract<Part, { toolCallId: string }> & { approval?: { requestReason?: string } };
type TextPart = Extract<Part, { text: string }> & { citations?: unknown[] };
/** From AI SDK 7, a step notes the tools that are still running as it ends, and those whose results came late. */
type StepPart = { type: "step-start"; runningToolResults?: unknown[]; lateToolCallIds?: string[] };

/** A message as the page has it, and the rows that its parts came from, as far as those are known. */
export type Shown = Pick<StoredMessage, "message" | "rows">;

/** This package is compiled against AI SDK 6, which passes over the chunks and the fields that only 7 has. */
const ofVersion7 = (chunk: { type: string; [field: string]: unknown }): UIMessageChunk => chunk as UIMessageChunk;

const isSame = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b);

/** The chunks that take `useChat` from one state of a message to a later one. So no text is ever sent twice. */
export function* chunksBetween(shown: Shown | undefined, next: StoredMessage): Generator<UIMessageChunk> {
  const { metadata, parts } = next.message;
  if (!isSame(shown?.message.metadata, metadata)) yield { type: "message-metadata", messageMetadata: metadata };

  let oldParts: UIMessage["parts"] = shown?.message.parts ?? [];
  // A step that is tried again loses its rows. The page may see only the rows that have taken their place.
  if (shown?.rows.some(({ id }, index) => id !== next.rows[index]?.id)) {
    yield ofVersion7({ type: "reset-step" });
    oldParts = oldParts.slice(0, oldParts.findLastIndex(({ type }) => type === "step-start") + 1);
  }

  // A step's notes name its tools, so they follow its parts.
  let stepEnd: UIMessageChunk[] = [];
  for (const [index, part] of parts.entries()) {
    const old = oldParts[index];
    if (part.type === "step-start") {
      yield* stepEnd;
      if (!old) yield { type: "start-step" };
      stepEnd = [...stepEndChunks(old as StepPart | undefined, part)];
    } else if (isToolUIPart(part)) {
      // Its type has the tool's name, which changes when a call is repaired.
      if (!old || isToolUIPart(old)) yield* toolChunks(old, part, next.notes.invalidCalls ?? []);
    } else if (!old || old.type === part.type) {
      yield* contentChunks(old, part, index);
    }
  }
  yield* stepEnd;
}

function* stepEndChunks(old: StepPart | undefined, step: StepPart): Generator<UIMessageChunk> {
  const [runningToolResults, lateToolCallIds] = (["runningToolResults", "lateToolCallIds"] as const).map((field) => {
    const added = step[field]?.slice(old?.[field]?.length);
    return old?.[field] && added?.length === 0 ? undefined : added;
  });
  if (runningToolResults || lateToolCallIds)
    yield ofVersion7({ type: "finish-step", runningToolResults, lateToolCallIds });
}

function* contentChunks(old: Part | undefined, part: Part, index: number): Generator<UIMessageChunk> {
  if (part.type === "text" || part.type === "reasoning")
    yield* textChunks(old as TextPart | undefined, part, `${index}`);
  // Any other part is its own chunk, such as a file, a source or data. Only data with an id can be replaced.
  else if (!old || ("data" in part && part.id !== undefined && !isSame(old, part)))
    yield structuredClone(part) as UIMessageChunk;
}

function* textChunks(old: TextPart | undefined, part: TextPart, place: string): Generator<UIMessageChunk> {
  if (old && old.state !== "streaming") return;
  const { type, providerMetadata, citations } = part;
  const id = ("id" in part && part.id) || place;
  const delta = part.text.slice(old?.text.length);
  if (!old) yield { type: `${type}-start`, id, providerMetadata };
  if (delta) yield { type: `${type}-delta`, id, delta };
  if (part.state !== "streaming") yield ofVersion7({ type: `${type}-end`, id, providerMetadata, citations });
}

function* toolChunks(old: ToolPart | undefined, part: ToolPart, invalidCalls: string[]): Generator<UIMessageChunk> {
  const { toolCallId, title, toolMetadata, providerExecuted, state, input } = part;
  const common = { toolCallId, toolMetadata, providerExecuted, dynamic: part.type === "dynamic-tool" };
  const call = { ...common, title, toolName: getToolName(part), providerMetadata: part.callProviderMetadata };
  const result = {
    ...common,
    providerMetadata: "resultProviderMetadata" in part ? part.resultProviderMetadata : undefined,
  };
  if (state === "input-streaming") {
    if (!old) yield { type: "tool-input-start", ...call, inputEncoding: part.inputEncoding };
    const inputTextDelta = part.rawInput?.slice(old?.state === state ? old.rawInput?.length : 0);
    if (inputTextDelta) yield { type: "tool-input-delta", toolCallId, inputTextDelta };
    return;
  }
  if (!old || old.state === "input-streaming") {
    // An input that was not valid must not reach the page's `onToolCall`.
    if (state === "output-error" && invalidCalls.includes(toolCallId)) {
      if (!old) yield { type: "tool-input-start", ...call };
      const given = input === undefined && "rawInput" in part ? part.rawInput : input;
      yield { type: "tool-input-error", ...call, ...result, input: given, errorText: part.errorText };
      return;
    }
    yield { type: "tool-input-available", ...call, input };
  }
  yield* approvalChunks(old, part);
  if (isSame(outcomeOf(old), outcomeOf(part))) return;
  if (state === "output-denied") yield { type: "tool-output-denied", toolCallId };
  if (state === "output-error") yield { type: "tool-output-error", ...result, errorText: part.errorText };
  if (state === "output-available")
    yield { type: "tool-output-available", ...result, output: part.output, preliminary: part.preliminary };
}

function outcomeOf(part: ToolPart | undefined): unknown[] {
  return [part?.state, part?.output, part && "preliminary" in part && part.preliminary];
}

function* approvalChunks(old: ToolPart | undefined, part: ToolPart): Generator<UIMessageChunk> {
  if (!part.approval) return;
  const { toolCallId, providerExecuted, callProviderMetadata: providerMetadata } = part;
  const { id: approvalId, descriptor: approvalDescriptor, requestReason, approved, reason, ...rest } = part.approval;
  const known = old?.approval?.id === approvalId ? old.approval : undefined;
  if (!known) {
    const request = { ...rest, toolCallId, approvalId, approvalDescriptor, reason: requestReason };
    yield ofVersion7({ type: "tool-approval-request", ...request });
  }
  if (approved !== undefined && known?.approved === undefined) {
    const response = { approvalId, approved, reason, providerExecuted, providerMetadata };
    yield ofVersion7({ type: "tool-approval-response", ...response });
  }
}
