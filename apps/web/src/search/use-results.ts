import { type Conversation, type Hit, projectNameOf } from "@rejoin/protocol";
import { useOnReconnect, useRejoin } from "@rejoin/react";
import { type InfiniteData, keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";

/** A search that is typed over within this time is never sent. */
const TYPING_MS = 120;
const HITS = 40;
const TITLES = 5;
const RECENT = 10;
/** While the index is behind, more may turn up. Nor is a search made again sooner than this when conversations change. */
const REFRESH_MS = 1500;

export interface SearchTerms {
  q: string;
  project?: string;
  agent?: string;
}

/** A message, or a conversation whose title matches. */
export type Result = Pick<Hit, "conversationId" | "title" | "project" | "createdAt"> & { hit?: Hit };

type Next = { cursor?: string; skipRest?: string };
type Page = { results: Result[]; unindexed: number; cursor: string | null };

export interface Results {
  results: Result[];
  unindexed: number;
  /** They are those of what is now typed. */
  isCurrent: boolean;
  error: Error | null;
  /** Null once all are shown. `skipRest` passes over what is left of the last conversation. */
  more: ((skipRest: boolean) => void) | null;
}

export function useResults(terms: SearchTerms): Results {
  const { api, outdated } = useRejoin();
  const { q, project, agent } = terms;
  /** By page, so that each is read again as it was asked for. */
  const skipsRest = useRef<boolean[]>([]);
  const search = useInfiniteQuery<Page, Error, InfiniteData<Page>, unknown[], Next>({
    queryKey: ["search", terms],
    networkMode: "always",
    retry: false,
    gcTime: 0,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state: { data } }) =>
      q && data?.pages.length === 1 && data.pages[0]?.unindexed ? REFRESH_MS : false,
    initialPageParam: {},
    getNextPageParam: ({ cursor }, { length }) =>
      cursor ? { cursor, skipRest: `${skipsRest.current[length] ?? false}` } : null,
    async queryFn({ signal, pageParam }) {
      if (q) await new Promise((typed) => setTimeout(typed, TYPING_MS));
      signal.throwIfAborted();
      const titled = { project, agent, title: q.trim(), subagents: "false", limit: q ? TITLES : RECENT };
      const [listed, { hits, ...page }] = await Promise.all([
        pageParam.cursor ? null : api.call("listConversations", titled),
        api.call("search", { ...terms, ...pageParam, limit: HITS }),
      ]);
      return {
        ...page,
        results: [...(listed?.conversations.map(byTitle) ?? []), ...hits.map((hit) => ({ ...hit, hit }))],
      };
    },
  });
  useOnReconnect(() => void (search.isError && search.refetch()));

  // A conversation that is deleted or unshared must leave the results, though it is not the one on screen.
  const [isOutdated, setOutdated] = useState(false);
  const { isFetching, refetch } = search;
  useEffect(() => outdated.add((list) => void (list === "conversations" && setOutdated(true))), [outdated]);
  useEffect(() => {
    if (!isOutdated || isFetching) return undefined;
    const timer = setTimeout(() => {
      setOutdated(false);
      void refetch();
    }, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [isOutdated, isFetching, refetch]);

  const pages = search.data?.pages ?? [];
  const more = (skipRest: boolean): void => {
    skipsRest.current[pages.length] = skipRest;
    void search.fetchNextPage();
  };
  const isCurrent = search.isSuccess && !search.isPlaceholderData;
  return {
    results: pages.flatMap(({ results }) => results),
    unindexed: pages[0]?.unindexed ?? 0,
    isCurrent,
    error: search.error,
    more: isCurrent && search.hasNextPage ? more : null,
  };
}

function byTitle(conversation: Conversation): Result {
  const { id: conversationId, title, updatedAt: createdAt } = conversation;
  return { conversationId, title, createdAt, project: projectNameOf(conversation) };
}
