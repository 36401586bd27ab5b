export const queryKeys = {
  snapshots: ["rejoin", "snapshot"] as const,
  snapshot: (conversationId: string) => ["rejoin", "snapshot", conversationId] as const,
  lists: ["rejoin", "list"] as const,
  route: (name: string) => ["rejoin", "route", name] as const,
};
