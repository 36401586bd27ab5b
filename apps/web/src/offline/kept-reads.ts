// The reads that the list and a new chat need, moved between TanStack Query and the device.
import { type RouteName, routes } from "@rejoin/protocol";
import { readKey } from "@rejoin/react";
import { matchQuery, type Query, type QueryClient } from "@tanstack/react-query";
import * as z from "zod";
import type { SavedRead } from "./copy-store.ts";

const KEPT = {
  getSession: routes.getSession.reply,
  listAgents: routes.listAgents.reply,
  listCodingAgents: routes.listCodingAgents.reply,
  listHosts: routes.listHosts.reply,
  listProjects: routes.listProjects.reply,
  listConversations: z.object({ pages: z.array(routes.listConversations.reply), pageParams: z.array(z.unknown()) }),
} satisfies Partial<Record<RouteName, z.ZodType>>;
const ROUTES = Object.keys(KEPT) as (keyof typeof KEPT)[];

export const isKept = (query: Query): boolean =>
  ROUTES.some((route) => matchQuery({ queryKey: readKey(route) }, query));

/** Leaves out those that are out of date and no longer shown, which could bring back the title of something deleted. */
export function currentReads(queries: QueryClient): SavedRead[] {
  const predicate = (query: Query): boolean =>
    query.state.dataUpdatedAt > 0 && (query.isActive() || !query.state.isInvalidated);
  return ROUTES.flatMap((route) =>
    queries.getQueriesData({ queryKey: readKey(route), predicate }).map(([key, data]) => ({ route, key, data })),
  );
}

/** Fills in what has not been read. Dated zero, each is read again as soon as it can be. */
export function restoreReads(queries: QueryClient, saved: SavedRead[]): void {
  for (const route of ROUTES) {
    // Or one that no screen uses just now would be gone in five minutes.
    queries.setQueryDefaults(readKey(route), { gcTime: Number.POSITIVE_INFINITY });
    for (const { key, data: stored } of saved.filter((read) => read.route === route)) {
      const { data } = KEPT[route].safeParse(stored);
      if (data && queries.getQueryData(key) === undefined) queries.setQueryData(key, data, { updatedAt: 0 });
    }
  }
}
