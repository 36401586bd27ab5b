import type { ConnectionStatus, ConversationSync, OutboxEntry, Snapshot, SyncStatus } from "@rejoin/client";
import {
  type Cancel,
  FOLLOWED_BY,
  type ListedConversation,
  type RouteArguments,
  type RouteName,
  type RouteReply,
} from "@rejoin/protocol";
import {
  skipToken,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import { useEffect, useEffectEvent, useSyncExternalStore } from "react";
import { followed } from "./followed-queries.ts";
import { useRejoin } from "./provider.tsx";
import { queryKeys, readKey } from "./query-keys.ts";

/** So that the many components which want the same read do not each make it as they mount. */
const READ_FRESH_MS = 10_000;

/** A client does nothing until it is started by an effect, so a server renders what the page's first render does. */
function useStore<Value>(subscribe: (onChange: () => void) => Cancel, read: () => Value): Value {
  return useSyncExternalStore(subscribe, read, read);
}

export function useConnectionStatus(): ConnectionStatus {
  const { connection } = useRejoin();
  return useStore(connection.changed.add, () => connection.status);
}

/** Calls back each time the server comes within reach, which is when to load again whatever failed or may be stale. */
export function useOnReconnect(callback: () => void): void {
  const { connection } = useRejoin();
  const onOpened = useEffectEvent(callback);
  useEffect(() => connection.opened.add(() => onOpened()), [connection]);
}

export interface ConversationView extends SyncStatus {
  /** Undefined until the first hydration. It is stale whenever `phase` is not `live`. */
  snapshot: Snapshot | undefined;
  /** For paging and retrying. */
  sync: ConversationSync;
}

export function useConversation(id: string): ConversationView {
  const client = useRejoin();
  const sync = client.conversation(id);
  useEffect(() => client.view(id), [client, id]);
  const status = useStore(sync.changed.add, () => sync.status);
  const { data: snapshot } = useQuery<Snapshot>({ queryKey: queryKeys.snapshot(id), queryFn: skipToken });
  return { ...status, snapshot, sync };
}

/** The prompts that no view shows yet, oldest first. */
export function useOutbox(): readonly OutboxEntry[] {
  const { outbox } = useRejoin();
  return useStore(outbox.changed.add, () => outbox.entries);
}

export type ListFilter = Omit<RouteArguments<"listConversations">, "cursor">;

/** Kept current by the socket, so it is never polled. */
export function useConversationList(filter: ListFilter): UseInfiniteQueryResult<ListedConversation[]> {
  const { api } = useRejoin();
  return useInfiniteQuery({
    queryKey: [...readKey("listConversations"), "pages", filter],
    queryFn: ({ pageParam: cursor }) => api.call("listConversations", { ...filter, cursor }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.cursor,
    select: ({ pages }) => pages.flatMap((page) => page.conversations),
    ...followed("listConversations", filter),
    // The browser's idea of being offline says nothing of a server on this machine.
    networkMode: "always",
  });
}

export type PlainRead = {
  [Name in RouteName]: Record<string, never> extends RouteArguments<Name> ? Name : never;
}[RouteName];

/** Reads a route. With null for its arguments, it waits. */
export function useRead<Name extends PlainRead>(name: Name): UseQueryResult<RouteReply<Name>>;
export function useRead<Name extends RouteName>(
  name: Name,
  input: RouteArguments<Name> | null,
): UseQueryResult<RouteReply<Name>>;
export function useRead(name: RouteName, input: RouteArguments<RouteName> | null = {}): UseQueryResult<unknown> {
  const { api } = useRejoin();
  const isFollowed = name in FOLLOWED_BY;
  const read = useQuery({
    queryKey: [...readKey(name), input],
    queryFn: input ? () => api.call(name, input) : skipToken,
    networkMode: "always",
    staleTime: READ_FRESH_MS,
    ...(isFollowed && input && followed(name, input)),
  });
  useOnReconnect(() => void (!isFollowed && read.isEnabled && read.refetch({ cancelRefetch: false })));
  return read;
}
