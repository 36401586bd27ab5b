import { useConnectionStatus, useConversationList, useRead, useRejoin } from "@rejoin/react";
import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useState, useSyncExternalStore } from "react";
import { useMedia } from "../lib/use-media.ts";
import { dismissReadNotifications } from "../push/dismiss-read.ts";
import { CHATS } from "../shell/use-recent-conversations.ts";
import { DeviceCopy } from "./device-copy.ts";
import { useLastingStorage } from "./use-lasting-storage.ts";

/** For as long as the user is signed in. */
export function useDeviceCopy(): void {
  const client = useRejoin();
  const queries = useQueryClient();
  const [copy] = useState(() => new DeviceCopy(client, queries));
  const status = useConnectionStatus();
  useEffect(() => copy.start(), [copy]);
  // The status becomes `online` again each time that the app wakes.
  useEffect(() => void (status === "online" && dismissReadNotifications(client.api)), [client, status]);

  const list = useConversationList(CHATS).data;
  // Read here so that the projects are saved, even on a phone whose list has not been opened.
  useRead("listProjects", CHATS);
  const isInstalled = useMedia("(display-mode: standalone)");
  useLastingStorage(isInstalled);
  const keptIds = useSyncExternalStore(copy.changed.add, () => copy.keptIds);
  const unlistedIds = list && keptIds.filter((id) => list.every((one) => one.id !== id)).join();
  useEffect(() => (unlistedIds ? copy.pruneAmong(unlistedIds.split(",")) : undefined), [copy, unlistedIds]);
  useEffect(() => {
    if (!list || !isInstalled || status !== "online") return undefined;
    const outdated = new AbortController();
    void copy.fetchAhead(list, outdated.signal);
    return () => outdated.abort();
  }, [copy, list, status, isInstalled]);
}
