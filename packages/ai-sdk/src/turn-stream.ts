import { type Cancel, isUnfinished, type Turn } from "@rejoin/protocol";
import type { FinishReason, UIMessageChunk } from "ai";
import { chunksBetween, type Shown } from "./chunks.ts";
import { type ChatState, type FollowedChat, troubleOf } from "./followed-chat.ts";
import { onAbort } from "./on-abort.ts";
import { transientOf } from "./rows.ts";

/** One turn's answer, as `useChat` reads it. `held` are the page's messages, one of which the turn may be carrying on. */
export function streamTurn(
  chat: FollowedChat,
  turnId: string,
  held: Shown[],
  signal: AbortSignal | undefined,
): ReadableStream<UIMessageChunk> {
  let shown: Shown | undefined;
  let finishReason: string | undefined;
  let transientsUpTo = 0;

  function* answerChunks({ messages = [] }: ChatState): Generator<UIMessageChunk> {
    const stored = messages.findLast(({ marker, message }) => marker.turnId === turnId && message.role === "assistant");
    if (!stored) return;
    const { id } = stored.message;
    if (id !== shown?.message.id) yield { type: "start", messageId: id };
    yield* chunksBetween(shown ?? held.find(({ message }) => message.id === id), stored);
    shown = stored;
    finishReason = stored.notes.finishReason;
    chat.seen.add(id);
  }

  function* transientChunks({ rows }: ChatState): Generator<UIMessageChunk> {
    for (const row of rows) {
      const chunk = row.turnId === turnId && row.ordinal > transientsUpTo && transientOf(row);
      if (!chunk) continue;
      transientsUpTo = row.ordinal;
      yield chunk;
    }
  }

  const stops: Cancel[] = [chat.hold()];
  const release = (): void => {
    for (const stop of stops.splice(0)) stop();
  };
  return new ReadableStream({
    start(output) {
      const update = (): void => {
        const { state } = chat;
        for (const chunk of [...answerChunks(state), ...transientChunks(state)]) output.enqueue(chunk);
        const turn = state.turns.findLast(({ id }) => id === turnId);
        if (state.error) output.enqueue({ type: "error", errorText: state.error.message });
        else if (turn && !isUnfinished(turn)) output.enqueue(lastChunkOf(turn, finishReason));
        else return;
        release();
        output.close();
      };
      stops.push(chat.changed.add(update));
      update();
      onAbort(signal, release);
    },
    cancel: release,
  });
}

function lastChunkOf(turn: Turn, finishReason: string | undefined): UIMessageChunk {
  const errorText = troubleOf(turn);
  if (errorText) return { type: "error", errorText };
  return turn.status === "cancelled"
    ? { type: "abort" }
    : { type: "finish", finishReason: finishReason as FinishReason };
}
