import type { ListedConversation } from "@rejoin/protocol";
import { type ListFilter, useConversationList } from "@rejoin/react";

export const CHATS: ListFilter = { archived: "false", subagents: "false", versions: "false" };
const NEEDS_YOU: ListFilter = { ...CHATS, state: "needs-you" };
export const PINNED: ListFilter = { ...CHATS, pinned: "true" };
export const GONE: ListFilter = { gone: "true", subagents: "false" };

/** This is the same query as the sidebar's when that is sorted by time, so the two share one read. */
export function useRecentConversations(): ListedConversation[] | undefined {
  return useConversationList(CHATS).data;
}

export const useNeedingYou = (): ListedConversation[] | undefined => useConversationList(NEEDS_YOU).data;
export const usePinned = (): ListedConversation[] | undefined => useConversationList(PINNED).data;
