import type { OutboxEntry, Prompt } from "@rejoin/client";
import { newId } from "@rejoin/protocol";
import { useOutbox, useRejoin } from "@rejoin/react";
import { useEffect, useRef } from "react";
import { Draft } from "../chat/draft.ts";
import { conversationPath, navigate, newChatPath, redirect, usePath } from "../lib/navigation.tsx";

type Target = Pick<Prompt, "startWith" | "workspace" | "hostId" | "options" | "attachments">;

export interface NewChat {
  /** The unsent prompts of the chat that the address names. Empty for a chat that has not been begun. */
  prompts: OutboxEntry[];
  draft: Draft;
  send(text: string, target: Target): Promise<void>;
}

/** A new chat has an address of its own for as long as it exists only in the outbox. Then the page moves to the real one. */
export function useNewChat(): NewChat {
  const { api, outbox } = useRejoin();
  const path = usePath();
  const id = /^\/new\/([\w-]+)$/.exec(path)?.[1];
  const prompts = useOutbox().filter(({ conversationId }) => conversationId === id);
  const isEmpty = prompts.length === 0;
  const isCreated = prompts.some(({ startWith }) => !startWith);
  const draft = new Draft(id && !isEmpty ? id : null);

  useEffect(() => {
    if (!id) return undefined;
    if (isCreated) return redirect(conversationPath(id));
    if (!isEmpty) return undefined;
    // It has been sent or taken back, perhaps by another tab, unless the outbox has just not been read yet.
    const left = new AbortController();
    const leave = async (): Promise<void> => {
      await outbox.refresh();
      if (outbox.entries.some(({ conversationId }) => conversationId === id)) return;
      const reply = await api.call("getConversation", { conversationId: id }).catch(() => null);
      // A chat can have been created for a prompt that was then taken back.
      const found = Boolean(reply?.conversation.messageCount);
      if (!found) new Draft(id).moveTo(new Draft(null));
      if (!left.signal.aborted) redirect(found ? conversationPath(id) : "/");
    };
    void leave();
    return () => left.abort();
  }, [api, outbox, id, isEmpty, isCreated]);

  // Shared by the prompts that are sent before the first has been stored.
  const beginning = useRef<string>(undefined);
  const send = async (text: string, target: Target): Promise<void> => {
    beginning.current ??= newId();
    const conversationId = id && !isEmpty ? id : beginning.current;
    const queuedIn = await outbox.add({ conversationId, text, ...target });
    beginning.current = undefined;
    if (queuedIn === id || location.pathname !== path) return;
    draft.moveTo(new Draft(queuedIn));
    (id ? redirect : navigate)(newChatPath(queuedIn));
  };
  return { prompts, draft, send };
}
