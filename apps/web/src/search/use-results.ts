import { type Api, follow } from "@rejoin/client";
import {
  type Conversation,
  type Hit,
  MAX_PAGE_ROWS,
  pause,
  projectNameOf,
  type RouteReply,
  systemClock,
} from "@rejoin/protocol";
import { useOnReconnect, useRejoin } from "@rejoin/react";
import { type InfiniteData, keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { useRecentConversations } from "../shell/use-recent-conversations.ts";

/** A search that is typed over within this time is never sent. */
const TYPING_MS = 120;
const HITS = 40;
/** Few at first, so that the messages below them are in sight. */
const FIRST_TITLES = 5;
const RECENT = 10;
/** How soon a search is made again, while the index is behind or after a conversation has changed. */
const REFRESH_MS = 1500;

export interface SearchTerms {
  q: string;
  project?: string;
  agent?: string;
  host?: string;
  since?: string;
  until?: string;
  promptsOnly?: "true";
}

/** A message, or a conversation whose title matches. */
export type Result = Pick<Hit, "conversationId" | "title" | "project" | "createdAt"> & { hit?: Hit };

/** `older` passes over what is left of the last conversation's hits. */
type More = "titles" | "hits" | "older";

/** Each is null once its list has ended. */
type Cursors = { titles: string | null; hits: string | null };
type Page = { titled: Conversation[]; hits: Hit[]; unindexed?: number; cursors: Cursors };
type Next = { wanted: More | undefined; cursors: Cursors } | null;

export interface Results {
  results: Result[];
  unindexed: number;
  /** The results are for what is typed now, and not left over from the last search. */
  isCurrent: boolean;
  error: Error | null;
  hasMore: { titles: boolean; hits: boolean };
  showMore(wanted: More): void;
}

export function useResults(terms: SearchTerms): Results {
  const { api, connection } = useRejoin();
  const { q } = terms;
  /** Which button asked for each page, so that a refetch reads the same pages. */
  const asked = useRef<More[]>([]);
  const search = useInfiniteQuery<Page, Error, InfiniteData<Page>, unknown[], Next>({
    queryKey: ["search", terms],
    networkMode: "always",
    retry: false,
    gcTime: 0,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state: { data } }) =>
      q && data?.pages.length === 1 && data.pages[0]?.unindexed ? REFRESH_MS : false,
    initialPageParam: null,
    getNextPageParam: ({ cursors }, { length }) => ({ wanted: asked.current[length], cursors }),
    async queryFn({ signal, pageParam }) {
      if (q) await pause(systemClock, TYPING_MS, signal);
      signal.throwIfAborted();
      return pageParam ? readMore(api, terms, pageParam) : readFirst(api, terms);
    },
  });
  useOnReconnect(() => void (search.isError && search.refetch()));

  // A conversation that is deleted or unshared must leave the results, though it is not the one on screen.
  const [isOutdated, setOutdated] = useState(false);
  const { isFetching, refetch } = search;
  const found = search.data?.pages.flatMap(({ titled, hits }) => [
    ...titled.map(({ id }) => id),
    ...hits.map((hit) => hit.conversationId),
  ]);
  const ids = [...new Set(found)].slice(0, MAX_PAGE_ROWS).join();
  useEffect(() => {
    if (!ids) return undefined;
    const rows = ids.split(",").length;
    let answers = 0;
    const onReply = ({ conversations }: RouteReply<"listConversations">): void => {
      if (answers++ > 0 || conversations.length < rows) setOutdated(true);
    };
    return follow(connection, {
      route: "listConversations",
      input: { ids },
      rows,
      held: undefined,
      onReply,
      onFailure() {},
    });
  }, [connection, ids]);
  // A conversation that is written to may have new hits.
  const recent = useRecentConversations();
  const [firstRecent] = useState(recent);
  useEffect(() => void (recent !== firstRecent && setOutdated(true)), [recent, firstRecent]);
  useEffect(() => {
    if (!isOutdated || isFetching) return undefined;
    const timer = setTimeout(() => {
      setOutdated(false);
      void refetch();
    }, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [isOutdated, isFetching, refetch]);

  const pages = search.data?.pages ?? [];
  const isCurrent = search.isSuccess && !search.isPlaceholderData;
  const cursors = isCurrent && q ? pages.at(-1)?.cursors : undefined;
  return {
    results: [
      ...pages.flatMap(({ titled }) => titled.map(byTitle)),
      ...pages.flatMap(({ hits }) => hits.map((hit) => ({ ...hit, hit }))),
    ],
    unindexed: pages[0]?.unindexed ?? 0,
    isCurrent,
    error: search.error,
    hasMore: { titles: Boolean(cursors?.titles), hits: Boolean(cursors?.hits) },
    showMore(wanted) {
      asked.current[pages.length] = wanted;
      void search.fetchNextPage();
    },
  };
}

async function readFirst(api: Api, terms: SearchTerms): Promise<Page> {
  const [listed, { hits, unindexed, cursor }] = await Promise.all([
    listTitled(api, terms, terms.q ? FIRST_TITLES : RECENT),
    api.call("search", { ...terms, limit: HITS }),
  ]);
  return { titled: listed.conversations, hits, unindexed, cursors: { titles: listed.cursor, hits: cursor } };
}

/** When a search is made again, the list that a page carried on may have ended sooner. */
async function readMore(api: Api, terms: SearchTerms, { wanted, cursors }: NonNullable<Next>): Promise<Page> {
  const cursor = wanted === "titles" ? cursors.titles : cursors.hits;
  if (!cursor) return { titled: [], hits: [], cursors };
  if (wanted === "titles") {
    const listed = await listTitled(api, terms, MAX_PAGE_ROWS, cursor);
    return { titled: listed.conversations, hits: [], cursors: { ...cursors, titles: listed.cursor } };
  }
  const found = await api.call("search", { ...terms, cursor, skipRest: `${wanted === "older"}`, limit: HITS });
  return { titled: [], hits: found.hits, cursors: { ...cursors, hits: found.cursor } };
}

/** Titles are left out of a search by date or for prompts only, which a title cannot match. */
async function listTitled(
  api: Api,
  { q, since, until, promptsOnly, ...filter }: SearchTerms,
  limit: number,
  cursor?: string,
): Promise<RouteReply<"listConversations">> {
  if (since || until || promptsOnly) return { conversations: [], cursor: null };
  return api.call("listConversations", {
    ...filter,
    title: q.trim(),
    subagents: "false",
    versions: "false",
    limit,
    cursor,
  });
}

function byTitle(conversation: Conversation): Result {
  const { id: conversationId, title, updatedAt: createdAt } = conversation;
  return { conversationId, title, createdAt, project: projectNameOf(conversation) };
}
