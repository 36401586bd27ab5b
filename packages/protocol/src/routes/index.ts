import type * as z from "zod";
import { accountRoutes } from "./accounts.ts";
import { agentRoutes } from "./agents.ts";
import { conversationRoutes } from "./conversations.ts";
import { pluginRoutes } from "./plugins.ts";

export { Credential, User } from "./accounts.ts";
export { AgentSummary, ModelEndpoint, ModelSettings } from "./agents.ts";
export { ListedConversation } from "./conversations.ts";
export type { Route } from "./route.ts";

export const API_PREFIX = "/api/v1";
export const SNAPSHOT_HEADER = "Rejoin-Snapshot";

/** Every route below `API_PREFIX`. The server's handlers and the client's calls are both typed from this table. */
export const routes = { ...accountRoutes, ...conversationRoutes, ...agentRoutes, ...pluginRoutes };

export type RouteName = keyof typeof routes;
/** What a caller sends. */
export type RouteArguments<Name extends RouteName> = z.input<(typeof routes)[Name]["input"]>;
/** What a handler receives. */
export type RouteInput<Name extends RouteName> = z.output<(typeof routes)[Name]["input"]>;
export type RouteReply<Name extends RouteName> = z.output<(typeof routes)[Name]["reply"]>;
