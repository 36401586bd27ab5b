import type { Snapshot, SnapshotCache } from "@rejoin/client";
import type { WatchedList } from "@rejoin/protocol";
import type { QueryClient } from "@tanstack/react-query";
import { queryKeys } from "./query-keys.ts";

/** Keeps the client's snapshots in TanStack Query. Only the client writes them: they are never fetched or evicted. */
export function querySnapshots(queries: QueryClient): SnapshotCache {
  queries.setQueryDefaults(queryKeys.snapshots, { gcTime: Number.POSITIVE_INFINITY, structuralSharing: false });
  return {
    get: (id) => queries.getQueryData<Snapshot>(queryKeys.snapshot(id)),
    set: (id, snapshot) => void queries.setQueryData(queryKeys.snapshot(id), snapshot),
    // Reset and not removed, which would cut off a hook that is just mounting.
    delete: (id) =>
      queries
        .getQueryCache()
        .find({ queryKey: queryKeys.snapshot(id) })
        ?.reset(),
  };
}

/** Gives a function that reads a list again, after any read in flight, which may have begun before the change. */
export function listRefresher(queries: QueryClient, list: WatchedList): () => Promise<void> {
  const lists = { queryKey: queryKeys.watched(list) };
  let state: "idle" | "reading" | "outdated" = "idle";
  return async () => {
    const busy = state !== "idle";
    state = "outdated";
    if (busy) return;
    while (state === "outdated") {
      state = queries.isFetching(lists) ? "outdated" : "reading";
      await queries.invalidateQueries(lists, { cancelRefetch: false });
    }
    state = "idle";
  };
}
