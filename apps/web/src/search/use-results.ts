import { type Hit, projectNameOf } from "@rejoin/protocol";
import { useRejoin } from "@rejoin/react";
import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";

/** A search that is typed over within this time is never sent. */
const TYPING_MS = 120;
const HITS = 40;
const TITLES = 5;
const RECENT = 10;
/** While the index is behind, more may turn up. */
const REFRESH_MS = 1500;

export interface SearchTerms {
  q: string;
  project?: string;
  agent?: string;
}

/** A message, or a conversation whose title matches. */
export type Result = Pick<Hit, "conversationId" | "title" | "project" | "agent" | "createdAt"> & { hit?: Hit };

interface Found {
  results: Result[];
  unindexed: number;
}

export function useResults(terms: SearchTerms): UseQueryResult<Found> {
  const { api } = useRejoin();
  const { q, project, agent } = terms;
  return useQuery<Found>({
    queryKey: ["search", terms],
    networkMode: "always",
    retry: false,
    gcTime: 0,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (q && state.data?.unindexed ? REFRESH_MS : false),
    async queryFn({ signal }) {
      if (q) await new Promise((typed) => setTimeout(typed, TYPING_MS));
      signal.throwIfAborted();
      const titled = { project, agent, title: q.trim(), subagents: "false", limit: q ? TITLES : RECENT };
      const [{ conversations }, { hits, unindexed }] = await Promise.all([
        api.call("listConversations", titled),
        api.call("search", { ...terms, limit: HITS }),
      ]);
      const byTitle = conversations.map(
        (one): Result => ({
          conversationId: one.id,
          title: one.title,
          project: projectNameOf(one),
          agent: one.source?.agent ?? one.agent,
          createdAt: one.updatedAt,
        }),
      );
      return { results: [...byTitle, ...hits.map((hit) => ({ ...hit, hit }))], unindexed };
    },
  });
}
