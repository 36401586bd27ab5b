import { type ListedConversation, summaryOf } from "@rejoin/protocol";
import { useConnectionStatus, useConversationList, useOutbox } from "@rejoin/react";
import { isStuck } from "../chat/unsent-prompt.tsx";
import { conversationPath, newChatPath } from "../lib/navigation.tsx";
import { useRecentConversations } from "./use-recent-conversations.ts";

/** The most pressing first. */
const MARKS = {
  refused: { label: "Not sent", news: "A prompt was not sent", look: "bg-danger" },
  held: { label: "On hold", news: "A prompt is on hold", look: "bg-warn" },
  unsent: { label: "Unsent", news: "A prompt is unsent", look: "bg-muted" },
};

export interface Undelivered {
  id: string;
  path: string;
  mark: (typeof MARKS)[keyof typeof MARKS];
  /** Undefined for one that is new, deleted, or far down the list. */
  conversation: ListedConversation | undefined;
  /** Its first prompt in the outbox. */
  text: string;
}

/** The conversations with a prompt that has not reached its agent and is not about to, the most pressing first. */
export function useUndelivered(): Undelivered[] {
  const isOffline = useConnectionStatus() === "offline";
  const stuck = useOutbox().filter((entry) => isStuck(entry, isOffline));
  const held = useConversationList({ held: "true" }).data ?? [];
  const known = [...held, ...(useRecentConversations() ?? [])];

  const found = new Map<string, Undelivered>();
  const note = (id: string, mark: Undelivered["mark"]): void => {
    if (found.has(id)) return;
    const first = stuck.find(({ conversationId }) => conversationId === id);
    const path = first?.startWith ? newChatPath(id) : conversationPath(id);
    found.set(id, {
      id,
      path,
      mark,
      conversation: known.find((one) => one.id === id),
      text: summaryOf(first?.text ?? "", first?.attachments),
    });
  };
  for (const { conversationId, state } of stuck) if (state === "rejected") note(conversationId, MARKS.refused);
  for (const { id } of held) note(id, MARKS.held);
  for (const { conversationId } of stuck) note(conversationId, MARKS.unsent);
  return [...found.values()];
}
