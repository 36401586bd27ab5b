import { type ListFilter, useAction, useRejoin } from "@rejoin/react";
import type { UseMutationResult } from "@tanstack/react-query";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { offerUndo } from "./undo-offer.ts";

export const TRASH: ListFilter = { trashed: "true", subagents: "false" };

/** Each takes a conversation's id. */
type TrashAction = UseMutationResult<void, Error, string>;

export function useMoveToTrash(): TrashAction {
  const { api } = useRejoin();
  return useAction(async (conversationId: string) => {
    const isOpen = (): boolean => location.pathname === conversationPath(conversationId);
    // First, since the reply can be lost. Undo is shown only once the conversation is seen in the trash.
    offerUndo(conversationId, isOpen());
    await api.call("updateConversation", { conversationId, trashed: true });
    if (isOpen()) navigate("/");
  });
}

export function useRestore(onRestored?: () => void): TrashAction {
  const { api } = useRejoin();
  // Not a callback of the mutation, because the news of the change can unmount the caller before the reply comes.
  return useAction(async (conversationId: string) => {
    await api.call("updateConversation", { conversationId, trashed: false });
    onRestored?.();
  });
}
