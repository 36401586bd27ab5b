import type { RouteName, WatchedList } from "@rejoin/protocol";

/** The list whose revision says when a route must be read again. */
const WATCHED_BY: Partial<Record<RouteName, WatchedList>> = {
  listConversations: "conversations",
  listProjects: "conversations",
  getBriefing: "conversations",
  getTranscript: "conversations",
  listInterruptedTurns: "conversations",
  getImportStatus: "imports",
  listAgents: "agents",
  listEndpoints: "agents",
  listCodingAgents: "agents",
  getAgentSession: "agents",
  getAgentOffer: "agents",
  getLatestRestore: "agents",
  previewRestore: "agents",
  sumChanges: "conversations",
  listPanes: "panes",
  listHosts: "hosts",
  getReach: "hosts",
  listPlugins: "plugins",
  getQuota: "conversations",
  listQuotas: "accounts",
  listUsers: "accounts",
  listCredentials: "accounts",
  getSecretState: "accounts",
};

export const queryKeys = {
  snapshots: ["rejoin", "snapshot"] as const,
  snapshot: (conversationId: string) => ["rejoin", "snapshot", conversationId] as const,
  reads: ["rejoin", "read"] as const,
  watched: (list: WatchedList) => ["rejoin", "read", list] as const,
};

/** What the query key of every read of a route begins with. */
export function readKey(name: RouteName): readonly string[] {
  return [...queryKeys.reads, WATCHED_BY[name] ?? "unwatched", name];
}
