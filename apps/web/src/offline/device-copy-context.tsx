import { type ConversationView, useConnectionStatus, useConversationList, useRejoin } from "@rejoin/react";
import { useQueryClient } from "@tanstack/react-query";
import { createContext, type ReactNode, useContext, useEffect, useEffectEvent, useState } from "react";
import { useMedia } from "../lib/use-media.ts";
import { dismissReadNotifications } from "../push/dismiss-read.ts";
import { CHATS } from "../shell/use-recent-conversations.ts";
import { DeviceCopy } from "./device-copy.ts";
import { useLastingStorage } from "./use-lasting-storage.ts";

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
  // Which it becomes again each time that the app wakes.
  useEffect(() => void (status === "online" && dismissReadNotifications(client.api)), [client, status]);

  const { data: list, dataUpdatedAt: readAt } = useConversationList(CHATS);
  const isInstalled = useMedia("(display-mode: standalone)");
  useLastingStorage(isInstalled);
  // After each read, even one that finds the list the same, since what was deleted may not have been in it.
  useEffect(() => void (list && readAt > 0 && copy.pruneSoon(list)), [copy, list, readAt]);
  useEffect(() => {
    if (!list || !isInstalled || status !== "online") return undefined;
    const outdated = new AbortController();
    void copy.fetchAhead(list, outdated.signal);
    return () => outdated.abort();
  }, [copy, list, status, isInstalled]);

  return <CopyContext value={copy}>{children}</CopyContext>;
}

/** Shows this device's copy of a conversation that will not load. Gives its time, for as long as it is what is shown. */
export function useSavedCopy(id: string, { snapshot, phase }: ConversationView): Date | undefined {
  const copy = useContext(CopyContext);
  const isWaiting = !snapshot && phase !== "removed";
  useOutOfReach(isWaiting, phase !== "catching-up", () => copy?.showConversation(id));
  return snapshot && copy?.savedAt(snapshot);
}

function useOutOfReach(isWaiting: boolean, hasFailed: boolean, fallBack: () => unknown): void {
  const onOutOfReach = useEffectEvent(fallBack);
  useEffect(() => {
    if (!isWaiting) return undefined;
    const timer = setTimeout(onOutOfReach, hasFailed ? 0 : PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [isWaiting, hasFailed]);
}
