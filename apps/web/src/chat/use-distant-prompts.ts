import type { Snapshot } from "@rejoin/client";
import type { Message } from "@rejoin/protocol";
import { useOnReconnect, useRejoin } from "@rejoin/react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

/**
 * Adds the prompts that belong among the loaded messages, or in the queue, but were sent before any of those messages.
 * A prompt never changes, so it can be read outside the barrier.
 */
export function useDistantPrompts(snapshot: Snapshot | undefined): Snapshot | undefined {
  const { api } = useRejoin();
  const conversationId = snapshot?.conversation.id ?? "";
  const ids = useMemo(() => (snapshot ? distantPromptIds(snapshot) : []), [snapshot]);
  const read = useQuery({
    queryKey: ["prompts", conversationId, ids],
    async queryFn(): Promise<Message[]> {
      const pages = ids.map((around) => api.call("readMessages", { conversationId, around, limit: 1 }));
      return (await Promise.all(pages)).flatMap(({ messages }) => messages);
    },
    enabled: ids.length > 0,
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    networkMode: "always",
  });
  useOnReconnect(() => void (read.isError && read.refetch()));
  return useMemo(() => {
    const prompts = read.data?.filter(({ id }) => ids.includes(id)) ?? [];
    if (!snapshot || prompts.length === 0) return snapshot;
    return { ...snapshot, messages: { ...snapshot.messages, rows: [...prompts, ...snapshot.messages.rows] } };
  }, [snapshot, ids, read.data]);
}

function distantPromptIds({ messages: { rows, hasOlder, hasNewer }, turns }: Snapshot): string[] {
  if (!hasOlder && !hasNewer) return [];
  const loaded = new Set(rows.map(({ id }) => id));
  const first = rows[0]?.ordinal ?? 0;
  const last = hasNewer ? (rows.at(-1)?.ordinal ?? 0) : Number.POSITIVE_INFINITY;
  return turns.rows.flatMap(({ promptId, status, startsAfter }) => {
    const isInView = status === "queued" || (startsAfter !== null && startsAfter >= first && startsAfter <= last);
    return promptId && isInView && !loaded.has(promptId) ? promptId : [];
  });
}
