// A reader follows a route by telling the server what it holds of the reply. It is then sent only the differences.
import fnv1a from "@sindresorhus/fnv1a";
import type { ServerFrame, WatchedList } from "./frames.ts";
import type { JsonObject } from "./records.ts";
import type { RouteName } from "./routes/index.ts";

/** The routes that can be followed, each with the list whose changes can alter its reply. */
export const FOLLOWED_BY: Partial<Record<RouteName, WatchedList>> = {
  listConversations: "conversations",
  listProjects: "conversations",
  getBriefing: "conversations",
  getPlan: "conversations",
  getTranscript: "conversations",
  listInterruptedTurns: "conversations",
  getQuota: "conversations",
  sumChanges: "conversations",
  getImportStatus: "imports",
  listAgents: "agents",
  listEndpoints: "agents",
  listCodingAgents: "agents",
  getAgentSession: "agents",
  getAgentOffer: "agents",
  getLatestRestore: "agents",
  previewRestore: "agents",
  listPanes: "panes",
  listHosts: "hosts",
  getReach: "hosts",
  listPlugins: "plugins",
  listQuotas: "accounts",
  listUsers: "accounts",
  listCredentials: "accounts",
  getSecretState: "accounts",
};

/** A reply in two parts. Only the list of conversations has rows. */
export interface Followed {
  fields: JsonObject;
  rows: JsonObject[];
}

export function toFollowed(route: RouteName, reply: object): Followed {
  const { conversations, ...rest } = reply as { conversations: JsonObject[] };
  return route === "listConversations" ? { fields: rest, rows: conversations } : { fields: { ...reply }, rows: [] };
}

export function toReply(route: RouteName, { fields, rows }: Followed): JsonObject {
  return route === "listConversations" ? { conversations: rows, ...fields } : fields;
}

/** Both sides take it of what the route's schema gave, so the keys are in the same order. */
export const digestOf = (value: JsonObject): string => fnv1a(JSON.stringify(value), { size: 64 }).toString(36);

export function applyPatch(held: Followed, { fields, areAllFields, rows }: ServerFrame<"followed">): Followed {
  const rowOf = (row: NonNullable<typeof rows>[number]): JsonObject => {
    if (typeof row === "number") return { ...held.rows[row] };
    return Array.isArray(row) ? { ...held.rows[row[0]], ...row[1] } : row;
  };
  return { fields: { ...(!areAllFields && held.fields), ...fields }, rows: rows?.map(rowOf) ?? held.rows };
}
