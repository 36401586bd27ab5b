import { type ListedConversation, projectNameOf } from "@rejoin/protocol";
import { useEffect, useState } from "react";
import { copyStore } from "../offline/copy-store.ts";
import { useRecentConversations } from "./use-recent-conversations.ts";

const NO_NEWS = { running: false, queued: false, unread: false, needsYou: null, held: false };

/** What this device knows of a project until its list has come: its part of the recent list, and then its saved copies. */
export function useSavedConversations(project: string | undefined, isWanted: boolean): ListedConversation[] {
  const recent = useRecentConversations() ?? [];
  const [copied, setCopied] = useState<ListedConversation[]>([]);
  useEffect(() => void (isWanted && loadCopied().then(setCopied)), [isWanted]);
  const older = copied.filter(({ id, archived }) => !archived && recent.every((one) => one.id !== id));
  return isWanted ? [...recent, ...older].filter((one) => projectNameOf(one) === project) : [];
}

async function loadCopied(): Promise<ListedConversation[]> {
  const saved = await Promise.all([...(await copyStore.heads()).keys()].map(copyStore.load));
  return saved
    .flatMap((one) => (one ? { ...NO_NEWS, ...one.copy.conversation } : []))
    .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
}
