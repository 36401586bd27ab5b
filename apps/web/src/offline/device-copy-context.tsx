import { type ConversationView, useConnectionStatus, useRejoin } from "@rejoin/react";
import { useQueryClient } from "@tanstack/react-query";
import { createContext, type ReactNode, useContext, useEffect, useEffectEvent, useState } from "react";
import { useMedia } from "../lib/use-media.ts";
import { useRecentConversations } from "../shell/use-recent-conversations.ts";
import { DeviceCopy } from "./device-copy.ts";

/** A link that is nearly dead takes far longer to fail than anyone should look at an empty page. */
const PATIENCE_MS = 1500;

const CopyContext = createContext<DeviceCopy | null>(null);

/** Mounted for as long as the user is signed in. */
export function DeviceCopyProvider({ children }: { children: ReactNode }): ReactNode {
  const client = useRejoin();
  const queries = useQueryClient();
  const [copy] = useState(() => new DeviceCopy(client, queries));
  const status = useConnectionStatus();
  useEffect(() => copy.start(), [copy]);
  useOutOfReach(status !== "online", status === "offline", () => copy.showReads());

  const list = useRecentConversations();
  const isInstalled = useMedia("(display-mode: standalone)");
  useEffect(() => {
    if (!list || status !== "online") return undefined;
    const outdated = new AbortController();
    void copy.prune(list);
    if (isInstalled) void copy.fetchAhead(list, outdated.signal);
    return () => outdated.abort();
  }, [copy, list, status, isInstalled]);

  return <CopyContext value={copy}>{children}</CopyContext>;
}

/** Shows this device's copy of a conversation that will not load. Gives its time, for as long as it is what is shown. */
export function useSavedCopy(id: string, { snapshot, phase }: ConversationView): Date | null {
  const copy = useContext(CopyContext);
  const [savedAt, setSavedAt] = useState<Date | null>(null);
  const isWaiting = !snapshot && phase !== "removed";
  useOutOfReach(isWaiting, phase !== "catching-up", () => copy?.showConversation(id).then(setSavedAt));
  useEffect(() => void (phase === "removed" && copy?.forget(id)), [copy, id, phase]);
  if (savedAt && phase === "live") setSavedAt(null);
  return savedAt;
}

function useOutOfReach(isWaiting: boolean, hasFailed: boolean, fallBack: () => unknown): void {
  const onOutOfReach = useEffectEvent(fallBack);
  useEffect(() => {
    if (!isWaiting) return undefined;
    const timer = setTimeout(onOutOfReach, hasFailed ? 0 : PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [isWaiting, hasFailed]);
}
