import type { Snapshot, SnapshotCache } from "@rejoin/client";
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
