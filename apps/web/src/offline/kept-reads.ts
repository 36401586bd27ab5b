// The reads that the list and a new chat need, moved between TanStack Query and the device.
import { type RouteName, routes } from "@rejoin/protocol";
import { readKey } from "@rejoin/react";
import { matchQuery, type Query, type QueryClient } from "@tanstack/react-query";
import * as z from "zod";
import { copyStore, type SavedRead } from "./copy-store.ts";

const STORAGE_PATIENCE_MS = 300;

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

/** Leaves out reads that are out of date and no longer shown, which could bring back the title of something deleted. */
export function currentReads(queries: QueryClient): SavedRead[] {
  const predicate = (query: Query): boolean =>
    query.state.dataUpdatedAt > 0 && (query.isActive() || !query.state.isInvalidated);
  return ROUTES.flatMap((route) =>
    queries.getQueriesData({ queryKey: readKey(route), predicate }).map(([key, data]) => ({ route, key, data })),
  );
}

/** The first screen waits for this, and then asks only for what has changed. Storage that hangs is not waited for. */
export async function loadKeptReads(queries: QueryClient): Promise<void> {
  const loaded = copyStore.loadReads().then((saved) => fillIn(queries, saved));
  await Promise.race([loaded, new Promise((late) => setTimeout(late, STORAGE_PATIENCE_MS))]);
}

/** Dated zero, since the server has yet to confirm them. */
function fillIn(queries: QueryClient, saved: SavedRead[]): void {
  for (const route of ROUTES) {
    // Otherwise TanStack Query would drop a read after five minutes in which no screen used it.
    queries.setQueryDefaults(readKey(route), { gcTime: Number.POSITIVE_INFINITY });
    for (const { key, data: stored } of saved.filter((read) => read.route === route)) {
      const { data } = KEPT[route].safeParse(stored);
      if (data && queries.getQueryData(key) === undefined) queries.setQueryData(key, data, { updatedAt: 0 });
    }
  }
}
