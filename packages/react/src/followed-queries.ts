import { type Connection, follow } from "@rejoin/client";
import {
  type Cancel,
  DEFAULT_PAGE_ROWS,
  FOLLOWED_BY,
  MAX_FOLLOWED_ROWS,
  type RouteName,
  type RouteReply,
} from "@rejoin/protocol";
import type { InfiniteData, Query, QueryClient } from "@tanstack/react-query";
import { queryKeys } from "./query-keys.ts";

type Page = RouteReply<"listConversations">;

interface Wanted {
  route: RouteName;
  input: { limit?: unknown };
}

/** Options for a query of a route that can be followed. HTTP reads it once, and the socket then keeps it current. */
export function followed(
  route: RouteName,
  input: object,
): { meta: { follows: Wanted }; staleTime: number; refetchOnMount: false } {
  return { meta: { follows: { route, input } }, staleTime: Number.POSITIVE_INFINITY, refetchOnMount: false };
}

/** Follows each such query for as long as something shows it. */
export function followQueries(queries: QueryClient, connection: Connection): Cancel {
  const follows = new Map<Query, Cancel>();
  const stop = (query: Query): void => {
    follows.get(query)?.();
    follows.delete(query);
  };
  const settle = (query: Query): void => {
    const wanted = query.meta?.follows as Wanted | undefined;
    const { data, fetchStatus, fetchFailureCount } = query.state;
    if (!wanted || !query.isActive()) stop(query);
    // Or a first read would come twice.
    else if (!follows.has(query) && (data !== undefined || fetchStatus === "idle" || fetchFailureCount > 0))
      follows.set(query, start(query, wanted, queries, connection));
  };
  const cache = queries.getQueryCache();
  const unsubscribe = cache.subscribe((event) => {
    // What HTTP has just given may be older than what the socket had, or have another page.
    if (event.type === "updated" && event.action.type === "success" && !event.action.manual) stop(event.query);
    // An observer is added just before it begins its read.
    queueMicrotask(() => isStopped || settle(event.query));
  });
  let isStopped = false;
  for (const query of cache.getAll()) settle(query);
  return () => {
    isStopped = true;
    unsubscribe();
    for (const query of follows.keys()) stop(query);
  };
}

function start(query: Query, { route, input }: Wanted, queries: QueryClient, connection: Connection): Cancel {
  const { queryKey, state } = query;
  const pageRows = Number(input.limit ?? DEFAULT_PAGE_ROWS);
  const isList = route === "listConversations";
  const pages = isList ? (state.data as InfiniteData<Page> | undefined)?.pages : undefined;
  return follow(connection, {
    ...{ route, input },
    rows: isList ? Math.min(MAX_FOLLOWED_ROWS, pageRows * (pages?.length ?? 1)) : undefined,
    held: pages ? joinPages(pages) : (state.data as RouteReply<RouteName> | undefined),
    onReply(reply, hasChanged) {
      queries.setQueryData(queryKey, isList ? toPages(reply as Page, pageRows) : reply);
      // Those that nothing shows are not followed, and may have changed with it.
      const list = hasChanged && FOLLOWED_BY[route];
      if (list)
        void queries.invalidateQueries({ queryKey: queryKeys.watched(list), type: "inactive", refetchType: "none" });
    },
    // Over HTTP the query gets its error, and its retries.
    onFailure: () =>
      void (
        query.state.status !== "error" && queries.refetchQueries({ queryKey, exact: true }, { cancelRefetch: false })
      ),
  });
}

function joinPages(pages: Page[]): Page {
  return { conversations: pages.flatMap(({ conversations }) => conversations), cursor: pages.at(-1)?.cursor ?? null };
}

/** Only the last page's cursor is ever used. */
function toPages({ conversations, cursor }: Page, pageRows: number): InfiniteData<Page> {
  const pages = Array.from({ length: Math.max(1, Math.ceil(conversations.length / pageRows)) }, (_, page) => ({
    conversations: conversations.slice(page * pageRows, (page + 1) * pageRows),
    cursor,
  }));
  return { pages, pageParams: pages.map(() => undefined) };
}
