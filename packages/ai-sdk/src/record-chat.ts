import {
  type ForEndUser,
  type RejoinBackend,
  RejoinError,
  type TurnEnding,
  type TurnOptions,
  type TurnWriter,
} from "@rejoin/client";
import { newId } from "@rejoin/protocol";
import { readUIMessageStream, type UIMessage, type UIMessageChunk } from "ai";
import { type ChatRequest, type Reply, storeRequest } from "./chat-request.ts";
import { markerFields, type Notes } from "./rows.ts";

/** A person is waiting to hear that their prompt was taken. */
const START_PATIENCE_MS = 15_000;

export interface RecordOptions extends TurnOptions, ForEndUser {
  /** Is given the rest of the work. For a platform that would otherwise end it with the response. */
  waitUntil?(work: Promise<void>): void;
}

type Answer = (
  abortSignal: AbortSignal,
) => ReadableStream<UIMessageChunk> | PromiseLike<ReadableStream<UIMessageChunk>>;

/**
 * Stores a chat request, and responds once that is committed. The answer then streams into Rejoin, whatever becomes
 * of the request. `answer` is given the signal that Stop aborts, and is not called if the request cannot be stored.
 */
export async function recordChat(
  rejoin: RejoinBackend,
  request: ChatRequest,
  answer: Answer,
  { waitUntil, ...options }: RecordOptions = {},
): Promise<Response> {
  try {
    const { turn, reply } = await storeRequest(rejoin, request, options);
    await untilStarted(turn);
    const work = storeAnswer(turn, reply, answer);
    waitUntil?.(work);
    return Response.json({ turnId: turn.id }, { status: 202 });
  } catch (error) {
    if (!(error instanceof RejoinError)) throw error;
    // The backend's own credential is no business of the page's.
    return new Response(error.message, { status: error.code === "unauthenticated" ? 502 : error.status });
  }
}

async function untilStarted(turn: TurnWriter): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const error = new RejoinError("upstream_failure", "The prompt could not be stored in time. Try again.");
      turn.end({ status: "failed", error: error.message }).catch(() => {});
      reject(error);
    }, START_PATIENCE_MS);
  });
  await Promise.race([turn.flush(), timeout]).finally(() => clearTimeout(timer));
}

async function storeAnswer(turn: TurnWriter, { writer, continued }: Reply, answer: Answer): Promise<void> {
  let ending: TurnEnding = {};
  const notes: Notes = { invalidCalls: continued?.notes.invalidCalls };
  let latest = continued?.message;
  let id = continued?.message.id ?? newId();
  // Only an `error` chunk is worded for the page.
  const fail = (error: unknown): void => {
    if (ending.error !== undefined || turn.signal.aborted) return;
    console.error(error);
    ending = { status: "failed", error: "The answer could not be made." };
  };
  const observed = new TransformStream<UIMessageChunk, UIMessageChunk>({
    transform(chunk, output) {
      if (chunk.type === "finish") notes.finishReason = chunk.finishReason;
      if (chunk.type === "tool-input-error") notes.invalidCalls = [...(notes.invalidCalls ?? []), chunk.toolCallId];
      if (chunk.type === "error") ending = { status: "failed", error: chunk.errorText };
      if (chunk.type === "abort") ending = { status: "cancelled" };
      if ("transient" in chunk && chunk.transient) turn.put({ id: newId(), ...markerFields({ transient: chunk }) });
      // A new id in mid-message would make the SDK begin the message again, so it is given here.
      if (chunk.type === "start" && !continued) id = chunk.messageId ?? id;
      output.enqueue(chunk.type === "start" ? { ...chunk, messageId: undefined } : chunk);
    },
  });
  try {
    turn.signal.throwIfAborted();
    const stream = (await answer(turn.signal)).pipeThrough(observed, { signal: turn.signal });
    const message: UIMessage = structuredClone(continued?.message) ?? { id, role: "assistant", parts: [] };
    for await (const snapshot of readUIMessageStream({ message, stream, onError: fail })) {
      latest = { ...snapshot, id };
      writer.write(latest, notes);
    }
    // The last chunks may have changed only the notes.
    if (latest) writer.write({ ...latest, id }, notes);
  } catch (error) {
    fail(error);
  }
  // The writer reports its own failure.
  await turn.end(ending).catch(() => {});
}
