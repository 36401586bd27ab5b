import type { SyncStatus } from "@rejoin/client";
import { isUnfinished } from "@rejoin/protocol";
import type { ChatStatus, UIMessage } from "ai";
import { useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { troubleOf } from "./followed-chat.ts";
import { withPageAnswers } from "./rows.ts";
import type { RejoinChatTransport } from "./transport.ts";

/** As much of what `useChat` returns as is needed here. */
interface Chat<Message extends UIMessage> {
  id: string;
  status: ChatStatus;
  error: Error | undefined;
  setMessages(change: (messages: Message[]) => Message[]): void;
  stop(): Promise<void>;
  clearError(): void;
}

export interface Recovery {
  connection: SyncStatus["phase"];
  /** False until the history is in `messages`. A message that is sent before then reaches the model without it. */
  isLoaded: boolean;
}

/**
 * Gives a chat its history, and the turns that it did not start: another tab's, or its own from before a reload.
 * It only shows those, so a page's tools and automatic sends run once however many tabs are open.
 */
export function useRejoinChat<Message extends UIMessage, Helpers extends Chat<Message>>(
  chat: Helpers & Chat<Message>,
  transport: RejoinChatTransport<Message>,
): Helpers & Recovery {
  const { id, setMessages } = chat;
  const followed = transport.follow(id);
  useEffect(() => followed.hold(), [followed]);
  // `useChat` has just aborted its request if it is unmounted, or given another id. Leaving a chat is no Stop.
  useEffect(() => () => followed.excuseAborts(), [followed]);
  const state = useSyncExternalStore(
    followed.changed.add,
    () => followed.state,
    () => followed.state,
  );
  const isOwnTurn = chat.status === "submitted" || chat.status === "streaming";

  // `setMessages` turns to another chat as soon as that is rendered, which is before this one's effect is cleaned up.
  const memory = useRef({ id, everStored: new Set<string>() });
  if (memory.current.id !== id) memory.current = { id, everStored: new Set() };
  useEffect(() => {
    const { everStored } = memory.current;
    let shown: unknown;
    const show = (): void => {
      const { messages } = followed.state;
      if (!messages || messages === shown || everStored !== memory.current.everStored) return;
      shown = messages;
      const stored = messages.map(({ message }) => message);
      for (const message of stored) everStored.add(message.id);
      if (isOwnTurn) return;
      for (const message of stored) followed.seen.add(message.id);
      setMessages((held) => merge(stored, held, everStored) as Message[]);
    };
    show();
    return followed.changed.add(show);
  }, [followed, isOwnTurn, setMessages]);

  const running = state.turns.filter(isUnfinished);
  const last = state.turns.at(-1);
  const [dismissedId, dismiss] = useState<string>();
  const trouble = last && last.id !== dismissedId ? troubleOf(last) : undefined;
  const turnError = useMemo(() => (trouble === undefined ? undefined : new Error(trouble)), [trouble]);
  // Its own error is history once another turn has begun, and may have been only a lost reply.
  const { clearError } = chat;
  const runningId = running.at(-1)?.id;
  useEffect(() => void (runningId && clearError()), [runningId, clearError]);

  const error = isOwnTurn ? undefined : (state.error ?? (runningId ? undefined : (chat.error ?? turnError)));
  return {
    ...chat,
    error,
    status: isOwnTurn ? chat.status : error ? "error" : runningId ? "streaming" : "ready",
    connection: state.connection,
    isLoaded: state.messages !== undefined,
    async stop() {
      await Promise.all([chat.stop(), ...running.map((turn) => followed.stop(turn.id))]);
    },
    clearError() {
      dismiss(last?.id);
      clearError();
    },
  };
}

/** The stored messages, with what the page has that has not reached the backend. */
function merge(stored: UIMessage[], held: UIMessage[], everStored: Set<string>): UIMessage[] {
  const byId = new Map(held.map((message) => [message.id, message]));
  const unsent = held.filter(({ id }) => !everStored.has(id));
  const firstStored = held.findIndex(({ id }) => everStored.has(id));
  // Such as a greeting that the app starts each chat with.
  const leading = unsent.filter((message) => held.indexOf(message) < firstStored);
  const current = stored.map((message) => withPageAnswers(message, byId.get(message.id)));
  return [...leading, ...current, ...unsent.slice(leading.length)];
}
