import { MAX_PAGE_ROWS } from "@rejoin/protocol";
import { type ListFilter, useAction, useRejoin } from "@rejoin/react";
import type { UseMutationResult } from "@tanstack/react-query";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { offerUndo } from "./undo-offer.ts";

export const TRASH: ListFilter = { trashed: "true", subagents: "false" };

/** Each takes a conversation's id. */
type TrashAction = UseMutationResult<void, Error, string>;

/** With a `familyId`, all its other versions go too. */
export function useMoveToTrash(familyId?: string | null): TrashAction {
  const { api } = useRejoin();
  return useAction(async (conversationId: string) => {
    const family = familyId
      ? (await api.call("listConversations", { familyId, limit: MAX_PAGE_ROWS })).conversations
      : [];
    const otherIds = family.map(({ id }) => id).filter((id) => id !== conversationId);
    const ids = [...otherIds, conversationId];
    const isOpen = (): boolean => ids.some((id) => location.pathname === conversationPath(id));
    // First, since the reply can be lost. Undo is shown only once the conversation is seen in the trash.
    offerUndo(conversationId, isOpen(), otherIds);
    for (const id of ids) await api.call("updateConversation", { conversationId: id, trashed: true });
    if (isOpen()) navigate("/");
  });
}

export function useTakeOutOfTrash(onDone?: () => void, otherIds: string[] = []): TrashAction {
  const { api } = useRejoin();
  // Not a callback of the mutation, because the news of the change can unmount the caller before the reply comes.
  return useAction(async (conversationId: string) => {
    for (const id of [...otherIds, conversationId])
      await api.call("updateConversation", { conversationId: id, trashed: false });
    onDone?.();
  });
}
