import { FOLLOWED_BY, type RouteName, type WatchedList } from "@rejoin/protocol";

export const queryKeys = {
  snapshots: ["rejoin", "snapshot"] as const,
  snapshot: (conversationId: string) => ["rejoin", "snapshot", conversationId] as const,
  reads: ["rejoin", "read"] as const,
  watched: (list: WatchedList) => ["rejoin", "read", list] as const,
};

/** What the query key of every read of a route begins with. */
export function readKey(name: RouteName): readonly string[] {
  return [...queryKeys.reads, FOLLOWED_BY[name] ?? "unwatched", name];
}
