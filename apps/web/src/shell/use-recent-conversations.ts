import type { ListedConversation } from "@rejoin/protocol";
import { type ListFilter, useConversationList } from "@rejoin/react";

export const CHATS: ListFilter = { archived: "false", subagents: "false", versions: "false" };
const NEEDS_YOU: ListFilter = { ...CHATS, state: "needs-you" };
export const PINNED: ListFilter = { ...CHATS, pinned: "true" };
export const GONE: ListFilter = { gone: "true", subagents: "false" };

/** The sidebar's own list when it is sorted by time, so that this costs no read of its own there. */
export function useRecentConversations(): ListedConversation[] | undefined {
  return useConversationList(CHATS).data;
}

export const useNeedingYou = (): ListedConversation[] | undefined => useConversationList(NEEDS_YOU).data;
export const usePinned = (): ListedConversation[] | undefined => useConversationList(PINNED).data;
